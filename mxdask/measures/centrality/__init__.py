"""Who matters."""
