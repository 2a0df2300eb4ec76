# @package _global_
# PA and fo, on the core alone.
defaults: [accent-pa, _self_]

name: accent-pa-fo-core
accent:
  weights: {fo: 0.1}
