# The fourth stage of models/default, with --init from the third. Its short epochs draw afresh on the corpus, and each
# has all the model-written poems.
steps: 1053
batch_tokens: 14336
muon_rate: 0.004
adam_rate: 0.0016
weight_decay: 0.05
warmup_steps: 5
decay_share: 0.75
compile: true
cpu_bf16: true
inherit_lines: false
corpus_share: 0.065
occasion_weight: 2.0
plain_weight: 1.3
written_weight: 1.0
clauses: 0.06
couplets: 0.06
other_shapes: 0.35
titles: 0.8
keywords: 0.2
evaluate_every: 1.0
patience: 0
