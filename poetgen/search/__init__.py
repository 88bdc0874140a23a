"""The search loop, and what strategies are made of. It works on NumPy arrays, whatever the engine."""
