# @package _global_
# Every stage at toy scale, on synthetic speech. The first pass is both teacher and parent.
defaults:
  - override /data: synthetic
  - override /logger: local
  - override /scale: tiny

name: demo
after: [demo-first-pass]
then: [demo-accent]
stages: [manifests, curate, tokenizer, train, evaluate, export, publish]
paths:
  run: exp/${name}
  runs: ${paths.run}
  data: ${paths.run}/data
schedule: finetune
parent:
  model: ${paths.runs}/first-pass/model.nemo
model:
  decoder: {prednet: {dropout: 0.3}} # or it guesses the rest of a template instead of listening
trainer:
  loader: {join_share: 0.7}
curation:
  teacher: ${parent.model}
data:
  train:
    # Not in bands: this teacher has learnt the right captions by heart, leaving the middle ones empty.
    synthetic: {cer_below: 0.2}
