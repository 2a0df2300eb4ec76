# Later entries override earlier ones. nemo_ext/settings.py is the schema.
defaults:
  - _self_
  - model: fastconformer_hybrid
  - accent: null
  - data: paper
  - optim: adamw_noam
  - trainer: default
  - logger: wandb
  - scale: paper
  - experiment: ???

name: ???
seed: 0
accent: null # accent heads; see the group of this name
# What `kikitori train` runs: the experiments in `after`, its own `stages`, and the experiments in
# `then`, all with the same overrides. Each stage up to `train` first updates those before it that it
# needs; the later ones never train.
after: []
then: []
stages: [train]

paths:
  data: data # manifests and shards, shared between runs
  runs: exp
  run: ${paths.runs}/${name}

data:
  corpora: {}
  train: {}
  validation: {}
  test: {}
  # Unless the training sets have weights, each is drawn from by its number of clips to this power.
  size_exponent: 0.5

curation:
  teacher: nvidia/parakeet-tdt_ctc-0.6b-ja # or any NeMo or Whisper model
  batch_seconds: 600
  clips_per_chunk: 200 # on average; the unit of work, and what a kill loses
  exclude_shared: [clip, talk, speaker] # with a test set; shared sentences are only counted

# The paper's bands of teacher CER and their shares of the draws. Clips above the last are dropped.
bands:
  - {up_to: 0.01, weight: 0.65}
  - {up_to: 0.05, weight: 0.25}
  - {up_to: 0.20, weight: 0.10}

shards:
  clips_per_shard: 1000
  keep_punctuation: true

tokenizer:
  vocab_size: 4096
  type: bpe
  max_piece_length: 16
  max_sentences: 2000000
  max_uncovered_share: 0.02 # of a set's clips; they are left out, and more than this is an error

parent:
  model: null # the .nemo file or hub name to fine-tune; null starts from random weights
  tokenizer: keep # or new

# Noam's `lr` is a scale factor. The peak is lr / sqrt(d_model * warmup_steps): 7.2e-4 and 2.2e-4.
schedule: pretrain
schedules:
  pretrain:
    decay: noam
    lr: 2.0
    warmup_steps: 15000
    context_warmup_steps: 0
    max_steps: 300000
    validate_every_steps: 5000
    max_auto_seconds: 1200
  finetune: # on little data, so in smaller batches and with closer watch
    decay: noam
    lr: 0.6
    warmup_steps: 15000
    context_warmup_steps: 0
    max_steps: 40000
    validate_every_steps: 500
    max_auto_seconds: 150
  own: # a few hours of your recordings; it peaks at 1e-4
    decay: noam
    lr: 0.05
    warmup_steps: 500
    context_warmup_steps: 0
    max_steps: 5000
    validate_every_steps: 250
    max_auto_seconds: 150
  accent: # the accent paper's, whose `lr` is the peak itself
    decay: cosine
    lr: 5.0e-4
    warmup_steps: 1000
    context_warmup_steps: 0
    max_steps: 40000
    validate_every_steps: 1000
    max_auto_seconds: 4000

lexicon:
  source: ${paths.data}/sources/unidic # or its lex.csv; `corpora` takes the experiment's own words
  user_dictionary: null
  # Both go beyond the accent paper, whose rows turn them off.
  combine_accents: true
  unknown_words: true

fusion: {} # pa_beam and tt_beam, in nats

evaluate:
  model: ${paths.run}/model.nemo
  lookaheads_ms: null # all that the model has
  decoders: [rnnt, ctc]
  batch_seconds: 300
  fold_case: false
  morae: {}
  device: auto

publish:
  folder: ${paths.run}/published
  upload: false # until this is true, nothing leaves the machine
  hub_repo: null # owner/name on the Hugging Face Hub
  private: true
  wandb_project: null
  harmless_paths: [] # beginnings of paths that may appear, such as one in a stock parent's tokenizer
  max_quoted_characters: 7 # of a restricted transcript, in one of the tokenizer's pieces
