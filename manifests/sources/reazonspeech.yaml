title: ReazonSpeech
version: "2"
homepage: https://huggingface.co/datasets/reazon-research/reazonspeech
credit: Reazon Human Interaction Lab
licence: CDLA-Sharing-1.0
terms: It may be used only for the purpose of Article 30-4 of the Japanese Copyright Act.
commercial_use: unknown
publish_text: false
publish_speakers: false
instructions: |
  Run `kikitori download reazonspeech OUT --size SIZE --accept-terms`. The sizes are tiny (8.5 h),
  small (100 h), medium (1,000 h), large (5,000 h) and all (35,000 h). Each contains the one
  before, so they can share a folder. The tars stay packed.
  Expected layout:
    tsv/<size>.tsv
    data/000.tar, data/001.tar, ...
unconfirmed:
  - No published checksums were found.
download:
  needs_consent: true
  base_url: https://corpus.reazon-research.org/reazonspeech-v2
  shards:
    index: tsv/{size}.tsv
    path: data/{number:03x}.tar
    n_bytes: 570_000_000 # the dataset card's 330 GB for 579 shards
    sizes: { tiny: 1, small: 12, medium: 116, large: 579, all: 4096 }
