corpora:
  commonvoice:
    source: null # the release's folder, unless `manifests` is prepared already
    manifests: ${paths.data}/manifests/commonvoice

train:
  commonvoice: {split: train, limit: null}
validation:
  commonvoice: {split: dev, limit: null}
test:
  commonvoice: {split: test, limit: null}
