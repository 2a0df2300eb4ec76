title: A list of clips
version: the user's own
homepage: ""
credit: unknown
licence: unknown
terms: The terms of your own data apply.
commercial_use: unknown
publish_text: false
publish_speakers: false
instructions: |
  This is your own data: run `kikitori prepare list SOURCE OUT`.
  Expected layout:
    a CSV or TSV file whose header has the columns path and text
