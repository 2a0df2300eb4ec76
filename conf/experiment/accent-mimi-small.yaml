# @package _global_
# The accent paper's model at a size that a CPU trains, on a few hours of open speech.
defaults:
  - override /model: none
  - override /accent: paper
  - override /data: open-speech
  - override /logger: local

name: accent-mimi-small
stages: [train, evaluate]
schedule: accent
accent:
  trunk: {width: 192, n_layers: 3, n_heads: 4, feed_forward: 384}
  factorised: true
  stored_views: 1
optim: {lr: 2.0e-3, warmup_steps: 200, weight_decay: 0.1, ema_decay: 0.995}
trainer:
  max_steps: 1500
  validate_every_steps: 250
  checkpoint_every_steps: 250
  loader: {batch_seconds: 60, n_buckets: 10, join_share: 0, n_workers: 0}
evaluate:
  decoders: []
  morae:
    greedy: {strategy: greedy}
    cond: {strategy: cond}
    fusion: {strategy: fusion}
    fusion-whisper: {strategy: fusion, text: openai/whisper-small}
