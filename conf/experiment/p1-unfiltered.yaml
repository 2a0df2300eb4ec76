# @package _global_
# Factorial study: one predictor layer, Common Voice, unfiltered pre-training.
defaults: [r0, _self_]

name: p1-unfiltered
parent:
  model: ${paths.runs}/pretrain-1layer-unfiltered/model.nemo
