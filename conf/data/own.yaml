# Your recordings. A list's `split` column, or a folder's top folders, say train, dev or test.
corpora:
  own: {kind: list, source: "???", options: {}}

train:
  own: {split: train}
validation:
  own: {split: dev}
test:
  own: {split: test}
