title: Common Voice Japanese
version: 23.0 for training, 16.1 for testing
homepage: https://commonvoice.mozilla.org/
credit: Mozilla Common Voice contributors
licence: CC0-1.0
terms: The download platform forbids re-hosting the data and trying to identify its speakers.
commercial_use: "yes"
publish_text: false
publish_speakers: false
instructions: |
  1. Sign in at https://datacollective.mozillafoundation.org/datasets
  2. Find Common Voice Scripted Speech, Japanese, accept its terms, and download the release.
  3. Unpack each release with `tar xzf`, into a folder of its own.
  Expected layout:
    cv-corpus-<version>-<date>/ja/train.tsv, dev.tsv, test.tsv
    cv-corpus-<version>-<date>/ja/clips/*.mp3
unconfirmed:
  - Whether release 16.1 is still offered.
  - The wording of the platform's term on identifying speakers.
