# @package _global_
defaults:
  - override /data: synthetic
  - override /logger: local
  - override /scale: tiny

name: toy
stages: [train, evaluate]
trainer:
  loader: {join_share: 0}
tokenizer:
  vocab_size: 300 # enough, and NeMo's time to build a model grows with it
