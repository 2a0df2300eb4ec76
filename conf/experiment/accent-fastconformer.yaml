# @package _global_
# The accent heads on the model of `make finetune`, trained on CSJ.
defaults:
  - override /accent: fastconformer
  - override /data: csj

name: accent-fastconformer
stages: [train, evaluate]
schedule: accent
parent:
  model: ${paths.runs}/finetune/model.nemo
trainer:
  loader: {max_batch_clips: 128}
data:
  train:
    noncore: {corpus: csj, split: noncore}
evaluate:
  morae:
    greedy: {strategy: greedy}
    fusion: {strategy: fusion}
