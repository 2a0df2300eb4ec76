# @package _global_
# The demo's last run: accent heads on its model, decoded with a lexicon of the demo's own words.
defaults:
  - override /accent: fastconformer
  - override /data: synthetic
  - override /logger: local
  - override /scale: tiny

name: accent
stages: [train, lexicon, evaluate, export, publish]
schedule: accent
parent:
  model: ${paths.runs}/model.nemo
accent:
  trunk: {width: 128, n_layers: 3, feed_forward: 256, dropout: 0.1}
  augment: {speeds: [0.95, 1.0, 1.05]}
  weights: {pa: 0.7, tt: 0.2} # in so few steps, the paper's leave the accent half learnt
  pitch_tracker: dio # Harvest would take longer than the rest of the demo
  decoding: fusion
optim: {lr: 4.0e-3, warmup_steps: 50, weight_decay: 0.05, ema_decay: 0.99}
trainer:
  max_steps: 3000
  loader: {join_share: 0.1}
  validate_every_steps: 500
curation:
  teacher: ${paths.runs}/first-pass/model.nemo
lexicon:
  source: corpora
data:
  corpora:
    synthetic-words: {options: {}}
  train:
    synthetic: {cer_below: 0.2, weight: 0.12}
    synthetic-words: {split: train, weight: 0.88}
  validation:
    pairs: {corpus: synthetic-words, split: dev, scores_text: false}
  test:
    pairs: {corpus: synthetic-words, split: test, scores_text: false}
evaluate:
  morae:
    greedy: {strategy: greedy}
    fusion: {strategy: fusion}
