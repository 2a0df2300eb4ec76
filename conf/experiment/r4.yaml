# @package _global_
# R3 and FLEURS: the paper's M1-6.
defaults: [r3, _self_]

name: r4
data:
  train:
    fleurs: {split: train}
