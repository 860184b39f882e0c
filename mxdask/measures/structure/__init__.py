"""Which layers are organised alike."""
