# @package _global_
# The model of `kikitori assess`: the first pass's data, and altered and synthetic speech.
defaults: [assess-first-pass, _self_]

name: assess
after: [assess-first-pass]
stages: [train, export]
data:
  corpora:
    altered-words:
      kind: altered
      options:
        clips: ${paths.data}/manifests/tofugu/train.jsonl.gz
        aligner: ${paths.runs}/assess-first-pass/model.nemo
    altered-tokyo: # more of Tofugu's man, the one Tokyo speaker of single words
      kind: altered
      options:
        clips: ${paths.data}/manifests/tofugu/train.jsonl.gz
        aligner: ${paths.runs}/assess-first-pass/model.nemo
        max_hertz: 165
        natural: 2
        seed: 1
    altered-sentences:
      kind: altered
      options:
        clips: ${paths.data}/manifests/commonvoice-extra/train.jsonl.gz
        aligner: ${paths.runs}/assess-first-pass/model.nemo
        natural: 2
    altered-dev:
      kind: altered
      options:
        clips: ${paths.data}/manifests/tofugu/dev.jsonl.gz
        aligner: ${paths.runs}/assess-first-pass/model.nemo
    synthetic-words: {options: {train: 1000, dev: 0, test: 0}}
  train:
    tofugu: {weight: 0.14}
    pjs: {weight: 0.01}
    commonvoice: {weight: 0.06}
    commonvoice-extra: {weight: 0.08}
    altered-words: {split: train, weight: 0.31}
    altered-tokyo: {split: train, weight: 0.13}
    altered-sentences: {split: train, weight: 0.22}
    synthetic-words: {split: train, weight: 0.05}
  validation:
    altered: {corpus: altered-dev, split: dev}
accent:
  trunk: {dropout: 0.25}
trainer:
  max_steps: 8000
  validate_every_steps: 1000
  checkpoint_every_steps: 1000
