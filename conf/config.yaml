# Later entries override earlier ones. nemo_ext/settings.py is the schema.
defaults:
  - _self_
  - model: fastconformer_hybrid
  - data: commonvoice
  - optim: adamw_noam
  - trainer: default
  - logger: local
  - scale: paper
  - experiment: ???

name: ???
seed: 0
stages: [train] # what `kikitori train` runs; each stage first updates those it depends on

paths:
  data: data # manifests and shards, shared between runs
  run: exp/${name}

shards:
  clips_per_shard: 1000
  keep_punctuation: true

tokenizer:
  vocab_size: 4096
  type: bpe
  max_piece_length: 16
  max_sentences: 2000000

evaluate:
  model: ${paths.run}/model.nemo
  lookaheads_ms: null # all that the model has
  decoders: [rnnt, ctc]
  batch_seconds: 300
  fold_case: false
  device: auto
