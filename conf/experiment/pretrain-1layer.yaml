# @package _global_
# Stratified pre-training with a one-layer predictor.
defaults: [pretrain, _self_]

name: pretrain-1layer
model: {decoder: {prednet: {pred_rnn_layers: 1}}}
