# @package _global_
# Pre-training on ReazonSpeech, stratified by the teacher's CER.
name: pretrain
data:
  train:
    reazonspeech:
      split: train
      bands: ${bands}
  validation:
    reazonspeech: {split: dev, limit: 5000}
trainer:
  loader: {join_share: 0} # as in the paper
