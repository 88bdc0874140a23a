"""Chinese text: script, variant characters, and files as people save them. No torch."""
