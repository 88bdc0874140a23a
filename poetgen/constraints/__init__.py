"""Masks over the vocabulary. Each is a function of the token history alone, so it has nothing to reorder."""
