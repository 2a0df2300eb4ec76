# @package _global_
# Factorial study: two predictor layers, Common Voice, stratified pre-training.
defaults: [r0, _self_]

name: p2-stratified
parent:
  model: ${paths.runs}/pretrain/model.nemo
