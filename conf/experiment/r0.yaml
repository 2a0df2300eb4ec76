# @package _global_
# The first fine-tuning mixture, Common Voice alone. R0 to R4 all start from this parent.
# It is also P2, unfiltered, in the factorial study.
name: r0
stages: [train, evaluate]
schedule: finetune
parent:
  model: ${paths.runs}/pretrain-unfiltered/model.nemo
data:
  train:
    commonvoice: {split: train}
  validation:
    commonvoice: {split: dev}
    fleurs: {split: dev}
trainer:
  loader: {join_share: 0} # as in the paper
