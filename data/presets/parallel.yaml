# The bidirectional model in models/parallel, for the non-autoregressive strategies.
layers: 3
width: 192
heads: 4
ffn_width: 512
latents: 32
minutes: 10
batch_tokens: 6144
muon_rate: 0.02
adam_rate: 0.008
couplets: 0.1
