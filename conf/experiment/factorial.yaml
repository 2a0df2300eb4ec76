# @package _global_
# The 2x2 study of predictor depth and fine-tuning scope, each cell with and without curation.
name: factorial
after:
  - pretrain-1layer-unfiltered
  - pretrain-1layer
  - pretrain-unfiltered
  - pretrain
  - p1-unfiltered
  - p1-stratified
  - r0
  - p2-stratified
  - p3-unfiltered
  - p3-stratified
  - r2
  - p4-stratified
stages: [report]
