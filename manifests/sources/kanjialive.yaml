title: Kanji alive example words
version: commit e1e24d3
homepage: https://github.com/kanjialive/kanji-data-media
credit: Kanji alive (kanjialive.com)
licence: CC-BY-4.0
terms: Give credit.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download kanjialive OUT`.
  Expected layout:
    language-data/ka_data.csv
    audio-opus/<kname>_06_<a to l>.opus
unconfirmed:
  - The audio's checksum comes from one public project, and its address has no version.
download:
  base_url: https://raw.githubusercontent.com/kanjialive/kanji-data-media/e1e24d39fc43e839948a8c7e99743b0994dedad5
  files:
    - path: LICENSE.md
    - path: language-data/ka_data.csv
      # As several public projects record it.
      sha256: 7b463876a0837bfb1f754a4e1bec43617b62f92b9839bbdf060d6ad0d8dbaf65
    - path: audio-opus.zip
      url: https://media.kanjialive.com/examples_audio/audio-opus.zip
      sha256: b3ee4c740d73fa3e97bef85fe3346b30687699e97d36868d5939b6f4ee6338ef
      n_bytes: 68_687_036
      unpack_to: audio-opus
      keep: ["*.opus"]
