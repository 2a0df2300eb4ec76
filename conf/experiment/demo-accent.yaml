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
model:
  decoder: {prednet: {dropout: 0.3}}
accent:
  trunk: {width: 96, n_layers: 3, feed_forward: 192, dropout: 0.0}
  pitch_tracker: dio # Harvest would take longer than the rest of the demo
  decoding: fusion
optim: {lr: 3.0e-3, warmup_steps: 100}
trainer:
  max_steps: 3000
  loader: {join_share: 0.3}
curation:
  teacher: ${paths.runs}/first-pass/model.nemo
lexicon:
  source: corpora
data:
  corpora:
    synthetic-words: {options: {}}
  train:
    synthetic: {cer_below: 0.2, weight: 0.25}
    synthetic-words: {split: train, weight: 0.75}
  validation:
    pairs: {corpus: synthetic-words, split: dev}
  test:
    pairs: {corpus: synthetic-words, split: test}
evaluate:
  morae:
    greedy: {strategy: greedy}
    fusion: {strategy: fusion}
