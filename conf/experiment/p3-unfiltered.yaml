# @package _global_
# Factorial study: one predictor layer, three corpora, unfiltered pre-training.
defaults: [r2, _self_]

name: p3-unfiltered
parent:
  model: ${paths.runs}/pretrain-1layer-unfiltered/model.nemo
