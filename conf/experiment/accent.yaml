# @package _global_
# Every row of the accent paper's tables but Multipa's, which needs hypotheses made elsewhere.
defaults: [accent-pa, _self_] # so that it takes the rows' overrides

name: accent
after:
  - accent-pa
  - accent-pa-tt-core
  - accent-pa-tt
  - accent-pa-fo-core
  - accent-pa-fo
  - accent-tt
  - accent-mt
  - accent-whisper
stages: [report]
