# @package _global_
defaults:
  - override /accent: fastconformer
  - override /data: synthetic
  - override /logger: local
  - override /scale: tiny

name: toy-accent
stages: [train, evaluate]
schedule: accent
accent:
  trunk: {width: 64, n_layers: 2, feed_forward: 128, dropout: 0.0}
  pitch_tracker: dio
  augment: {speeds: [1.0]}
optim: {lr: 5.0e-3, warmup_steps: 10}
trainer:
  max_steps: 160
  loader: {batch_seconds: 20, join_share: 0}
lexicon:
  source: corpora
evaluate:
  morae:
    greedy: {strategy: greedy}
    fusion: {strategy: fusion}
