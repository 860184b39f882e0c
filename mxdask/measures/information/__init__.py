"""Which layer predicts which."""
