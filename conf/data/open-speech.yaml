# Openly licensed speech. Nobody has labelled its accents by ear: the labels are a dictionary's.
corpora:
  tofugu: {kind: tofugu, source: null, options: {morae: open_jtalk}}
  pjs: {kind: pjs, source: null, options: {morae: open_jtalk}}
  commonvoice: {source: null, options: {morae: open_jtalk}}
  commonvoice-extra: # many more voices
    kind: commonvoice
    source: ${paths.data}/sources/commonvoice
    options: {others: 5, morae: open_jtalk}

train:
  tofugu: {split: train}
  pjs: {split: train}
  commonvoice-extra: {split: train}
validation:
  commonvoice: {split: dev}
test:
  commonvoice: {split: test}
