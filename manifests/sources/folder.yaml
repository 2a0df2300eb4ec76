title: A folder of recordings
version: the user's own
homepage: ""
credit: unknown
licence: unknown
terms: The terms of your own data apply.
commercial_use: unknown
publish_text: false
publish_speakers: false
instructions: |
  This is your own data: run `kikitori prepare folder SOURCE OUT`.
  Expected layout:
    audio or video files, each beside a .txt, .srt or .vtt file of the same name
