title: FLEURS ja_jp
version: revision 70bb2e8
homepage: https://huggingface.co/datasets/google/fleurs
credit: Alexis Conneau and others, Google
licence: CC-BY-4.0
terms: Give credit.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download fleurs OUT`.
  Expected layout, for each of train, dev and test:
    data/ja_jp/<split>.tsv
    data/ja_jp/audio/<split>/*.wav
unconfirmed:
  - No checksums were found for train and dev.
download:
  base_url: https://huggingface.co/datasets/google/fleurs/resolve/70bb2e84b976b7e960aa89f1c648e09c59f894dd
  folder: data/ja_jp
  # The checksums are those that independent public projects record for this revision.
  files:
    - path: data/ja_jp/train.tsv
    - path: data/ja_jp/dev.tsv
    - path: data/ja_jp/test.tsv
      sha256: 5dd9643511437414681ad3f23508596c621cdf78978724a09f1f06fefe9d300b
    - path: data/ja_jp/audio/train.tar.gz
      n_bytes: 1_400_000_000 # scaled from test by hours
      unpack_to: data/ja_jp/audio/train
    - path: data/ja_jp/audio/dev.tar.gz
      unpack_to: data/ja_jp/audio/dev
    - path: data/ja_jp/audio/test.tar.gz
      sha256: 5de465fa7aaafc4e2c13aba44771550b8cd2dd29bb9b265daeb6d92ca8e0c136
      n_bytes: 448_762_391
      unpack_to: data/ja_jp/audio/test
