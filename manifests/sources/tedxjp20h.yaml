title: TEDxJP-20h
version: gathered by the user
homepage: https://www.ted.com/watch/tedx-talks
credit: the TEDx speakers and subtitlers
licence: unknown
terms: The talks and subtitles stay under TED's and YouTube's terms.
commercial_use: unknown
publish_text: false
publish_speakers: true # the speaker is the video ID
instructions: |
  This set has no release, so you gather it.
  1. In urls.txt, list TEDx talks spoken in Japanese whose Japanese subtitles were written by
     people. Leave out automatic captions and translations.
  2. yt-dlp --batch-file urls.txt --extract-audio --audio-format wav \
       --write-subs --sub-format vtt --sub-langs ja --sleep-interval 10 \
       --output 'talks/%(id)s.%(ext)s'
  Keep the video IDs as file names: they are how the talks of TEDxJP-10K are kept out.
  Expected layout:
    talks/<video id>.wav
    talks/<video id>.ja.vtt
unconfirmed:
  - The paper's list of videos is not known.
  - TED's and YouTube's terms were not read.
