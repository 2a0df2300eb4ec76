title: Corpus of Spontaneous Japanese
version: USB edition
homepage: https://clrd.ninjal.ac.jp/csj/
credit: NINJAL, NICT and Tokyo Institute of Technology
licence: CSJ contract
terms: It is sold under a contract with named users, in an academic and a commercial tier.
commercial_use: unknown # it depends on the user's contract
publish_text: false
publish_speakers: false
instructions: |
  1. Buy a licence from NINJAL. The fees are at https://clrd.ninjal.ac.jp/csj/fee.html
  2. Copy the USB edition to disk as it is. The DVD edition is arranged differently.
  Expected layout, where <part> is core or noncore:
    WAV/<part>/<talk id>.wav
    XML/BaseXML/<part>/<talk id>.xml
unconfirmed:
  - The contract's clause on redistribution was not read.
