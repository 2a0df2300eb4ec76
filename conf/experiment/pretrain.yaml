# @package _global_
# Pre-training on ReazonSpeech, stratified by the teacher's CER. Clips above the last band are dropped.
name: pretrain
data:
  train:
    reazonspeech:
      split: train
      bands:
        - {up_to: 0.01, weight: 0.65}
        - {up_to: 0.05, weight: 0.25}
        - {up_to: 0.20, weight: 0.10}
  validation:
    reazonspeech: {split: dev, limit: 5000}
