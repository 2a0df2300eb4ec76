# @package _global_
# Factorial study: one predictor layer, three corpora, stratified pre-training.
defaults: [r2, _self_]

name: p3-stratified
parent:
  model: ${paths.runs}/pretrain-1layer/model.nemo
