# @package _global_
# Whisper's text, read by the oracle UniDic adapter.
defaults:
  - override /data: csj

name: accent-whisper
stages: [evaluate]
lexicon: {combine_accents: false, unknown_words: false}
evaluate:
  decoders: []
  morae:
    oracle: {strategy: oracle, text: openai/whisper-large-v2}
