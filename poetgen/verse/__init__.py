"""Forms, rhyme books and the checker. No torch."""
