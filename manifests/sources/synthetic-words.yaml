title: Synthetic words
version: that of kikitori
homepage: http://www.mmdagent.jp/
credit: >-
  words chosen or made up by the kikitori project; HTS voice "Mei" by Nagoya Institute of Technology,
  MMDAgent project
licence: Apache-2.0 (text); CC-BY-3.0 (voice)
terms: Give credit for the voice.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  There is nothing to fetch: `kikitori prepare synthetic-words SOURCE OUT` speaks the words with
  Open JTalk.
  Expected layout:
    SOURCE is a new folder, or one that an earlier run filled
