# @package _global_
# The accent paper's PA-only model, on CSJ's core. Its other rows start from this file.
defaults:
  - override /model: none
  - override /accent: paper
  - override /data: csj

name: accent-pa
stages: [train, evaluate]
schedule: accent
accent:
  weights: {tt: 0, fo: 0}
trainer:
  loader: {max_batch_clips: 128, join_share: 0}
lexicon: {combine_accents: false, unknown_words: false}
evaluate:
  decoders: []
  morae:
    greedy: {strategy: greedy}
