# The accent paper's data. CSJ's core has accent labels; its other talks have only text.
corpora:
  csj: {source: null, options: {dev_talks: 4}} # the paper names no validation set
  jsut: {source: null, options: {}} # with jsut-label beside it

train:
  core: {corpus: csj, split: core}
validation:
  csj: {split: dev}
test:
  eval1: {corpus: csj, split: eval1}
  eval2: {corpus: csj, split: eval2}
  eval3: {corpus: csj, split: eval3}
  jsut: {split: test}
size_exponent: 1.0 # each utterance as often as any other
