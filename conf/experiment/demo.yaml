# @package _global_
# Every stage at toy scale, on synthetic speech. The first pass is both teacher and parent.
defaults:
  - override /data: synthetic
  - override /logger: local
  - override /scale: tiny

name: demo
after: [demo-first-pass]
stages: [manifests, curate, tokenizer, train, evaluate]
paths:
  run: exp/${name}
  runs: ${paths.run}
  data: ${paths.run}/data
schedule: finetune
parent:
  model: ${paths.runs}/first-pass/model.nemo
curation:
  teacher: ${parent.model}
data:
  train:
    synthetic:
      bands:
        - {up_to: 0.01, weight: 0.65}
        - {up_to: 0.05, weight: 0.25}
        - {up_to: 0.20, weight: 0.10}
