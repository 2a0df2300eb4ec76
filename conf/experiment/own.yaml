# @package _global_
# Fine-tune on your recordings: data.corpora.own.source=LIST_OR_FOLDER parent.model=MODEL
defaults:
  - override /data: own

name: own
stages: [train, evaluate]
schedule: own
parent:
  model: ???
