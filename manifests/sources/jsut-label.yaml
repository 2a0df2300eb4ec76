title: jsut-label
version: commit 1978271
homepage: https://github.com/sarulab-speech/jsut-label
credit: Tomoki Koriyama and Shinnosuke Takamichi
licence: CC-BY-SA-4.0
terms: Give credit, and share adaptations under the same licence.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download jsut-label OUT`.
  Expected layout:
    e2e_symbol/katakana.yaml
    text_kana/basic5000.yaml
download:
  base_url: https://raw.githubusercontent.com/sarulab-speech/jsut-label/1978271ca6212e1ea742da8f149160f5679e8971
  files:
    - path: LICENCE.txt
    - path: e2e_symbol/katakana.yaml
    - path: text_kana/basic5000.yaml
