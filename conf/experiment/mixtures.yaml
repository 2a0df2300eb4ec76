# @package _global_
# The five growing fine-tuning mixtures, from their shared parent.
name: mixtures
after: [pretrain-unfiltered, r0, r1, r2, r3, r4]
stages: [report]
