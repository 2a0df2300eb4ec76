# @package _global_
# All three heads, and every way to decode them.
defaults: [accent-pa-tt, _self_]

name: accent-mt
accent:
  weights: {fo: 0.1}
evaluate:
  morae:
    cond: {strategy: cond}
    fusion: {strategy: fusion}
    fusion-whisper: {strategy: fusion, text: openai/whisper-large-v2} # the API's whisper-1
    fusion-tt-only: {strategy: fusion, text: "${paths.runs}/accent-tt/model.nemo"}
