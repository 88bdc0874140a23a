# Proves that training works, in about a minute.
layers: 2
width: 96
heads: 2
ffn_width: 256
minutes: 0.75
batch_tokens: 2048
muon_rate: 0.03
adam_rate: 0.015
warmup_steps: 10
evaluate_every: 0.34
