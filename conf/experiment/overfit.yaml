# @package _global_
# A check of the whole recipe on real speech: a small model must memorise 50 Common Voice clips.
# Validation and the `fitted` set are the training clips, so only `commonvoice` measures accuracy.
defaults:
  - override /scale: tiny

name: overfit
stages: [train, evaluate]
data:
  train:
    commonvoice: {limit: 50}
  validation:
    commonvoice: {split: train, limit: 50}
  test:
    fitted: {corpus: commonvoice, split: train, limit: 50}
tokenizer:
  vocab_size: 400
trainer:
  max_steps: 800
