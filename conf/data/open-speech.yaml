# Openly licensed speech. Nobody has labelled its accents by ear: the labels are a dictionary's.
corpora:
  tofugu: {kind: tofugu, source: null, options: {morae: open_jtalk}}
  pjs: {kind: pjs, source: null, options: {morae: open_jtalk}}
  commonvoice: {source: null, options: {morae: open_jtalk}}
  # A list of Common Voice clips by many speakers, outside its dev and test sets.
  commonvoice-extra: {kind: list, source: null, options: {morae: open_jtalk}}

train:
  tofugu: {split: train}
  pjs: {split: train}
  commonvoice-extra: {split: train}
validation:
  commonvoice: {split: dev}
test:
  commonvoice: {split: test}
