# @package _global_
# Fine-tune on your recordings: data.corpora.own.source=clips.csv parent.model=MODEL
defaults:
  - override /data: own

name: own
stages: [train, evaluate]
schedule: finetune
parent:
  model: ???
