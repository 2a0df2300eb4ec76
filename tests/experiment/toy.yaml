# @package _global_
defaults:
  - override /data: synthetic
  - override /logger: local
  - override /scale: tiny

name: toy
stages: [train, evaluate]
trainer:
  loader: {join_share: 0}
