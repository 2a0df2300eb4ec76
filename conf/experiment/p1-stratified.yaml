# @package _global_
# Factorial study: one predictor layer, Common Voice, stratified pre-training.
defaults: [r0, _self_]

name: p1-stratified
parent:
  model: ${paths.runs}/pretrain-1layer/model.nemo
