"""The search loop, its strategies and its constraints. They work on NumPy arrays, whatever the model's device."""
