# Your recordings. The list's `split` column says train, dev or test.
corpora:
  own: {kind: list, source: "???", options: {}}

train:
  own: {split: train}
validation:
  own: {split: dev}
test:
  own: {split: test}
