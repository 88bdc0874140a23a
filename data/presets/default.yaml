# A usable model in a quarter of an hour on two cores. docs/training.md explains every setting.
layers: 4
width: 192
heads: 3
ffn_width: 512
minutes: 15
batch_tokens: 4096
muon_rate: 0.015
adam_rate: 0.006
