# The first stage of models/default.
layers: 6
width: 256
heads: 4
ffn_width: 768
steps: 4000
batch_tokens: 8192
muon_rate: 0.012
adam_rate: 0.005
weight_decay: 0.05
decay_share: 0.75
compile: true
evaluate_every: 0.04
patience: 0
