# @package _global_
# R1 and MSR-86K: the paper's M1-4, and P4, unfiltered, in the factorial study.
defaults: [r1, _self_]

name: r2
data:
  train:
    msr86k: {split: train, cer_below: 0.10}
