# @package _global_
# PA and TT, on the core alone.
defaults: [accent-pa, _self_]

name: accent-pa-tt-core
accent:
  weights: {tt: 0.6}
