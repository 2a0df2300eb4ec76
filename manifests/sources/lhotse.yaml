title: A Lhotse manifest
version: the user's own
homepage: ""
credit: unknown
licence: unknown
terms: The terms of your own data apply.
commercial_use: unknown
publish_text: false
publish_speakers: false
instructions: |
  This is your own data: run `kikitori prepare lhotse SOURCE OUT`.
  Expected layout:
    a .jsonl or .jsonl.gz file of cuts, with their recordings and supervisions
