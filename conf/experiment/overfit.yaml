# @package _global_
# A check of the whole recipe on real speech: a small model must memorise 50 Common Voice clips.
# Validation and the `fitted` set are the training clips, so only `commonvoice` measures accuracy.
defaults:
  - override /data: commonvoice
  - override /logger: local
  - override /scale: tiny

name: overfit
stages: [train, evaluate]
data:
  train:
    commonvoice: {limit: 50}
  validation:
    commonvoice: {split: train, limit: 50}
  test:
    fitted: {corpus: commonvoice, split: train, limit: 50, held_out: false}
model:
  decoder: {prednet: {dropout: 0.3}}
optim:
  lr: 0.3
  warmup_steps: 100
  context_warmup_steps: 300
trainer:
  max_steps: 2400
  loader: {join_share: 0.75}
  validate_every_steps: 200
