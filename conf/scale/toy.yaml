# @package _global_
# A rehearsal of the paper's experiments on a CPU: the tiny model, synthetic stand-ins for every
# corpus, and the demo's model as teacher. Its error rates say nothing about real speech.
defaults:
  - tiny

paths:
  runs: exp/toy
  data: ${paths.runs}/data

curation:
  teacher: exp/demo/model.nemo

# The sentences are so short that one error is already over 5%.
bands:
  - {up_to: 0.01, weight: 0.65}
  - {up_to: 0.08, weight: 0.25}
  - {up_to: 0.20, weight: 0.10}

schedules:
  pretrain: {max_steps: 2000}
  finetune: {lr: 0.15, warmup_steps: 50, max_steps: 150}

tokenizer:
  max_uncovered_share: 0.1

data:
  corpora:
    reazonspeech: {kind: synthetic, options: {seed: 1, train: 1000, dev: 50, test: 0, swapped_captions: 0.05, mistyped_captions: 0.3}}
    commonvoice: {kind: synthetic, options: {seed: 2, train: 60, dev: 20, test: 0, domain: weather}}
    tedxjp20h: {kind: synthetic, options: {seed: 3, train: 60, dev: 0, test: 0, domain: travel, swapped_captions: 0.1}}
    msr86k: {kind: synthetic, options: {seed: 4, train: 120, dev: 0, test: 0, domain: shopping, swapped_captions: 0.1}}
    btsj: {kind: synthetic, options: {seed: 5, train: 100, dev: 0, test: 0, domain: office}}
    fleurs: {kind: synthetic, options: {seed: 6, train: 40, dev: 20, test: 30, domain: home}}
    jsut: {kind: synthetic, options: {seed: 7, train: 0, dev: 0, test: 30, domain: shopping}}
    commonvoice16: {kind: synthetic, options: {seed: 8, train: 0, dev: 0, test: 30, domain: weather}}
    tedxjp10k: {kind: synthetic, options: {seed: 9, train: 0, dev: 0, test: 30, domain: travel}}
    spreds: {kind: synthetic, options: {seed: 10, train: 0, dev: 0, test: 30, domain: office}}
