# The second stage of models/default, with --init from the first. scripts/train-shipped runs them all.
added_layers: 2
steps: 3000
batch_tokens: 8192
muon_rate: 0.008
adam_rate: 0.003
weight_decay: 0.05
warmup_steps: 50
decay_share: 0.85
compile: true
other_shapes: 1.0
evaluate_every: 0.05
patience: 0
