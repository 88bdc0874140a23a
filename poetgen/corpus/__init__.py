"""Corpora: download, readers, cleaning, split and keywords. No torch."""
