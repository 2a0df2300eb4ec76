title: TEDxJP-10K
version: "1.1"
homepage: https://github.com/laboroai/TEDxJP-10K
credit: 安藤慎太郎 and 藤原弘将, Laboro.AI; the TEDx speakers and subtitlers
licence: Apache-2.0 (scripts and lists only)
terms: The talks and subtitles are not part of the release, and stay under TED's and YouTube's terms.
commercial_use: unknown
publish_text: false
publish_speakers: true # the speaker is the video ID
instructions: |
  The set is rebuilt from YouTube. It needs yt-dlp, FFmpeg, SoX, jaconv and about 52 GB.
  1. git clone https://github.com/laboroai/TEDxJP-10K && cd TEDxJP-10K
  2. yt-dlp --batch-file data/tedx-jp_urls.txt --extract-audio --audio-format wav \
       --write-subs --sub-format vtt --sub-langs ja --sleep-interval 10 \
       --output 'temp/raw/%(id)s.%(ext)s'
  3. python compose_tedxjp10k.py temp/raw
  Deleted videos and edited subtitles leave fewer than 10,000 utterances.
  Expected layout:
    TEDxJP-10K_v1.1/text, segments, utt2spk, wavlist.txt
    TEDxJP-10K_v1.1/wav/<video id>.16k.wav
unconfirmed:
  - TED's and YouTube's terms were not read.
  - The authors' steps use youtube-dl; the yt-dlp form has not been run.
