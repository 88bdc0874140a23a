"""Training: presets, batches, the loop, the optimiser and checkpoints."""
