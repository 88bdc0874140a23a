"""What the user asks for, checked and resolved. No torch."""
