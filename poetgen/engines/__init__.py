"""The transformer, its cache, vocabulary, prompt and folder format."""
