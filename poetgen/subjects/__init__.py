"""What a poem is for and about: a sentence or a title -> occasion, mood and words. No torch."""
