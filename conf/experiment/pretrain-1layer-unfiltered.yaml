# @package _global_
# Unfiltered pre-training with a one-layer predictor.
defaults: [pretrain-unfiltered, _self_]

name: pretrain-1layer-unfiltered
model: {decoder: {prednet: {pred_rnn_layers: 1}}}
