# The last stage of models/default, with --init from the third: the rate falls to nothing, and the model-written
# poems make up about a quarter of the text.
steps: 500
batch_tokens: 14336
muon_rate: 0.004
adam_rate: 0.0016
weight_decay: 0.05
warmup_steps: 5
decay_share: 1.0
compile: true
cpu_bf16: true
inherit_lines: false
corpus_share: 0.04
occasion_weight: 3.0
plain_weight: 2.0
written_weight: 1.0
clauses: 0.08
couplets: 0.08
other_shapes: 0.4
titles: 0.8
keywords: 0.2
evaluate_every: 0.25
patience: 0
