"""The strategies. Each object serves one search of one prompt."""
