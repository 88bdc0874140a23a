# A bidirectional model in a few minutes. With --init it starts from a causal model's first layers.
layers: 4
width: 256
heads: 4
ffn_width: 768
latents: 32
minutes: 6
batch_tokens: 4096
muon_rate: 0.006
adam_rate: 0.002
warmup_steps: 10
decay_share: 0.8
couplets: 0.1
evaluate_every: 0.25
