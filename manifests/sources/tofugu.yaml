title: Tofugu vocabulary audio
version: commit 9725e0e
homepage: https://github.com/tofugu/japanese-vocabulary-pronunciation-audio
credit: Tofugu and WaniKani
licence: CC-BY-SA-4.0
terms: Give credit, and share adaptations under the same licence.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download tofugu OUT`, or clone the repository.
  Expected layout:
    lib/mp3/<word>【<reading>】.mp3
download:
  folder: tofugu
  files:
    # Pinned by commit only: GitHub does not promise the same archive bytes twice.
    - path: tofugu.tar.gz
      url: https://github.com/tofugu/japanese-vocabulary-pronunciation-audio/archive/9725e0e7d628ab616e8b14e126d3daa33eba8d36.tar.gz
      unpack_to: tofugu
      keep: ["*/lib/mp3/*", "*/LICENSE*", "*/README.md"]
