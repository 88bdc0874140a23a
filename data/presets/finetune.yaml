# The default with --init, which also sets the model's size.
minutes: 1.5
batch_tokens: 2048
micro_batch_tokens: 512
muon_rate: 0.001
adam_rate: 0.0005
weight_decay: 0.0
warmup_steps: 3
negatives: 1.0
