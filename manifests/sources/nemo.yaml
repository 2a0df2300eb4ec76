title: A NeMo manifest
version: the user's own
homepage: ""
credit: unknown
licence: unknown
terms: The terms of your own data apply.
commercial_use: unknown
publish_text: false
publish_speakers: false
instructions: |
  This is your own data: run `kikitori prepare nemo SOURCE OUT`.
  Expected layout:
    a JSON-lines file with audio_filepath and text on each line
