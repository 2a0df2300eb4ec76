title: BTSJ-1000
version: March 2023
homepage: https://mmsrv.ninjal.ac.jp/btsj
credit: Mayumi Usami and the National Institute for Japanese Language and Linguistics
licence: BTSJ terms of use
terms: It is for education and research only, and no part may be copied, distributed or uploaded.
commercial_use: "no"
publish_text: false
publish_speakers: false
instructions: |
  1. Accept the terms at https://mmsrv.ninjal.ac.jp/btsj
  2. Download the numbered folders that have audio. Many have none; the list is at
     https://mmsrv.ninjal.ac.jp/btsj/corpus.html
  3. Unpack them side by side.
  Expected layout:
    <numbered folder>/ with a transcript (.xlsx) and a recording for each conversation
unconfirmed:
  - File names, the sheet layout and the audio format.
