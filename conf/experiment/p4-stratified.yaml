# @package _global_
# Factorial study: two predictor layers, three corpora, stratified pre-training.
defaults: [r2, _self_]

name: p4-stratified
parent:
  model: ${paths.runs}/pretrain/model.nemo
