title: SPREDS-D1 Japanese
version: "1.3"
homepage: https://ast-astrec.nict.go.jp/en/release/SPREDS-D1/
credit: National Institute of Information and Communications Technology (NICT)
licence: CC-BY-4.0
terms: Give credit.
commercial_use: "yes"
publish_text: true
publish_speakers: true
instructions: |
  Run `kikitori download spreds OUT`.
  Expected layout:
    ver1.3/, with *.wav and *.label files below folders named segmented
unconfirmed:
  - No published checksum was found.
  - The address has been reported to redirect to a maintenance page.
download:
  base_url: https://ast-astrec.nict.go.jp/release/SPREDS-D1/ver1.3
  folder: ver1.3
  files:
    - path: SPREDS-D1.ver1.3.ja.tar.xz
      unpack_to: ver1.3
