title: Altered speech
version: that of kikitori
homepage: ""
credit: those of the clips that it is made from
licence: that of the clips that it is made from
terms: The terms of the original clips apply.
commercial_use: unknown
publish_text: false
publish_speakers: false
instructions: |
  There is nothing to fetch: `kikitori prepare altered SOURCE OUT` makes it from the manifest in
  the option `clips`, with the model in the option `aligner`.
  Expected layout:
    SOURCE is a new folder, or one that an earlier run filled
