title: PJS, read speech
version: "1.1"
homepage: https://sites.google.com/site/shinnosuketakamichi/research-topics/pjs_corpus
credit: Junya Koguchi and Shinnosuke Takamichi; text by 日本声優統計学会
licence: CC-BY-SA-4.0
terms: Give credit, and share adaptations under the same licence.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download pjs OUT`. If Google Drive refuses, save PJS_corpus_ver1.1.zip from
  https://sites.google.com/site/shinnosuketakamichi/research-topics/pjs_corpus into OUT and run
  it again. The archive has no transcripts, so they come from the Voice Actress Corpus.
  Expected layout:
    balance_sentences.txt
    PJS_corpus_ver1.1/pjs001/pjs001_speech.wav, ...
unconfirmed:
  - The checksum of the sentences comes from one public project.
download:
  files:
    - path: balance_sentences.txt
      url: https://raw.githubusercontent.com/voice-statistics/voice-statistics.github.com/22923912010c358a4a044702e78b343f3ba8123f/assets/doc/balance_sentences.txt
      sha256: 1ed75aba2a0d3548f548ee4a8afd00cfd4cff37de5620424112f745d9e4e31a6
    - path: PJS_corpus_ver1.1.zip
      url: https://drive.usercontent.google.com/download?id=1hPHwOkSe2Vnq6hXrhVtzNskJjVMQmvN_&export=download&confirm=t
      # As several public projects record it.
      sha256: 683c00253ee35a62d50de0375bb9d8e003a74338d4ce3495ac3f7ad096abc1ca
      n_bytes: 275_179_158
      unpack_to: PJS_corpus_ver1.1
      keep: ["*_speech.wav", "*/README.md"]
