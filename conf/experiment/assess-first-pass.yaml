# @package _global_
# Heads on Whisper, from natural speech alone. They find the morae that `assess` then alters.
defaults:
  - override /model: none
  - override /accent: whisper
  - override /data: open-speech
  - override /logger: local

name: assess-first-pass
stages: [train]
schedule: accent
data:
  corpora:
    tofugu: {options: {dev_share: 0.06}}
    kanjialive: {kind: kanjialive, source: null, options: {morae: open_jtalk}}
  train:
    tofugu: {accents: false} # its main speaker is from Kansai
    commonvoice: {split: train, accents: false} # and so is the one here
  validation:
    tofugu: {split: dev}
  test:
    kanjialive: {split: test, limit: 300} # all 10,000 would leave few readings to train on
curation:
  exclude_shared: [clip, talk, speaker, reading]
optim: {lr: 2.5e-3, warmup_steps: 100, weight_decay: 0.1, ema_decay: 0.998}
trainer:
  max_steps: 800
  validate_every_steps: 400
  checkpoint_every_steps: 400
  loader: {batch_seconds: 50, n_buckets: 12, join_share: 0, n_workers: 0}
evaluate:
  decoders: []
