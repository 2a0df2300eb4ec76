# The streaming paper's corpora, each expected in paths.data/sources/<name>, and its five test sets.
corpora:
  reazonspeech: {source: null, options: {}}
  commonvoice: {source: null} # release 23
  tedxjp20h: {source: null}
  msr86k: {source: null}
  btsj: {source: null}
  fleurs: {source: null}
  jsut: {source: null}
  commonvoice16: {source: null, kind: commonvoice} # release 16.1
  tedxjp10k: {source: null}
  spreds: {source: null}

test:
  jsut: {split: test}
  commonvoice16: {split: test}
  tedxjp10k: {split: test}
  fleurs: {split: test}
  spreds: {split: test}
