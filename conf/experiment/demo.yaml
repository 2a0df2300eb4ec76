# @package _global_
# Every stage at toy scale, on synthetic speech.
defaults:
  - override /data: synthetic
  - override /scale: tiny

name: demo
stages: [manifests, curate, tokenizer, train, evaluate]
paths:
  data: ${paths.run}/data
