"""The multiplex network: labels on the client, edges in blocks on the workers."""
