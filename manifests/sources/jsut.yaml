title: JSUT basic5000
version: "1.1"
homepage: https://sites.google.com/site/shinnosuketakamichi/publication/jsut
credit: Ryosuke Sonobe, Shinnosuke Takamichi and Hiroshi Saruwatari
licence: JSUT terms (audio); CC-BY-SA-4.0, CC-BY-SA-3.0 and CC-BY-2.0 (text)
terms: The audio is for academic, non-commercial or personal use only, and may not be republished.
commercial_use: "no"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download jsut OUT --accept-terms`. For the accent labels, also run
  `kikitori download jsut-label OUT/jsut-label`, where `prepare` finds them.
  Expected layout:
    jsut_ver1.1/basic5000/transcript_utf8.txt
    jsut_ver1.1/basic5000/wav/BASIC5000_0001.wav, ...
unconfirmed:
  - No published checksum was found, and the known address is plain HTTP.
download:
  needs_consent: true
  base_url: http://ss-takashi.sakura.ne.jp/corpus
  folder: jsut_ver1.1
  files:
    - path: jsut_ver1.1.zip
      unpack_to: jsut_ver1.1
      keep: ["*/basic5000/*", "*/LICEN[CS]E*", "*/README*"]
