# @package _global_
# R2 and BTSJ.
defaults: [r2, _self_]

name: r3
data:
  train:
    btsj: {split: train}
