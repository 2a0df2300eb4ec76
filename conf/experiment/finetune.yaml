# @package _global_
# The default fine-tuning: R4's mixture, from the model of `make pretrain`.
defaults: [r4, _self_]

name: finetune
parent:
  model: ${paths.runs}/pretrain/model.nemo
trainer:
  loader: {join_share: 0.5}
