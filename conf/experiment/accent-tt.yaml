# @package _global_
# The TT-only model, whose text lattices give the best fusion.
defaults: [accent-pa-tt, _self_]

name: accent-tt
accent:
  weights: {pa: 0}
evaluate:
  morae: null
