# @package _global_
# Pre-training on all of ReazonSpeech: the parent of the paper's headline models.
defaults: [pretrain, _self_]

name: pretrain-unfiltered
data:
  train:
    reazonspeech: {bands: null}
