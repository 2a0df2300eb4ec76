# @package _global_
# A phonetic recogniser's hypotheses, such as Multipa's, in <test set>.tsv files of id<TAB>IPA.
defaults: [accent-whisper, _self_]

name: accent-multipa
evaluate:
  morae:
    oracle: {text: "${paths.data}/sources/multipa", phonetic: true}
