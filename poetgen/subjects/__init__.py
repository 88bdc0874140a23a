"""What a poem is about: a sentence, a title or a name -> an occasion, a mood, a title and the words to keep out."""
