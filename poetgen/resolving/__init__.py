"""A request -> its spec, once."""
