# models/parallel, with --init default: all its layers, so that the two models differ in method and not in size.
layers: 8
width: 256
heads: 4
ffn_width: 768
latents: 32
steps: 1000
batch_tokens: 14336
micro_batch_tokens: 1024
muon_rate: 0.008
adam_rate: 0.003
warmup_steps: 10
decay_share: 0.8
cpu_bf16: true
cpu_int8: true
couplets: 0.1
evaluate_every: 0.25
