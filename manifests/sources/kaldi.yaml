title: A Kaldi data folder
version: the user's own
homepage: ""
credit: unknown
licence: unknown
terms: The terms of your own data apply.
commercial_use: unknown
publish_text: false
publish_speakers: false
instructions: |
  This is your own data: run `kikitori prepare kaldi SOURCE OUT`.
  Expected layout:
    wav.scp and text, and optionally segments and utt2spk
