# @package _global_
# PA and TT, with the noncore talks.
defaults: [accent-pa-tt-core, _self_]

name: accent-pa-tt
data:
  train:
    noncore: {corpus: csj, split: noncore}
