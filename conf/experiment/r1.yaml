# @package _global_
# R0 and TEDxJP-20h.
defaults: [r0, _self_]

name: r1
data:
  train:
    tedxjp20h: {split: train, cer_below: 0.10}
