title: UniDic for Contemporary Written Japanese
version: "202302"
homepage: https://clrd.ninjal.ac.jp/unidic/
credit: The UniDic Consortium
licence: BSD-3-Clause, LGPL or GPL
terms: Choose one of the three licences, and keep its notice.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download unidic OUT`. Only the lexicon and the notices are unpacked. The pip
  packages unidic and unidic-lite are other editions.
  Expected layout:
    unidic-cwj-202302_full/lex.csv
unconfirmed:
  - No published checksum was found.
  - The names of the licence files in the archive.
download:
  base_url: https://clrd.ninjal.ac.jp/unidic_archive/2302
  folder: unidic-cwj-202302_full
  files:
    - path: unidic-cwj-202302_full.zip
      unpack_to: unidic-cwj-202302_full
      keep: ["*lex.csv", "*README*", "*[Ll]icen[cs]e*", "*BSD*", "*GPL*", "*COPYING*"]
