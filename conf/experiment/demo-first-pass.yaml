# @package _global_
# The demo's first model, trained on every caption, wrong ones included.
defaults:
  - override /data: synthetic
  - override /logger: local
  - override /scale: tiny

name: first-pass
trainer:
  loader: {join_share: 0} # single sentences are learnt sooner
