# @package _global_
# PA and fo, with the noncore talks.
defaults: [accent-pa-fo-core, _self_]

name: accent-pa-fo
data:
  train:
    noncore: {corpus: csj, split: noncore}
