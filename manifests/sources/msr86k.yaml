title: MSR-86K Japanese
version: as on the Hugging Face Hub
homepage: https://huggingface.co/datasets/Alex-Song/MSR-86K
credit: the authors of MSR-86K (arXiv 2406.18301); the audio belongs to its uploaders
licence: CC-BY-NC-ND-4.0
terms: It is for non-commercial research and education, and each recipient must accept the terms.
commercial_use: "no"
publish_text: false
publish_speakers: false
instructions: |
  1. Sign in at https://huggingface.co/datasets/Alex-Song/MSR-86K and accept the terms.
  2. Download the Japanese metadata, a JSON document with a list `audios`.
  3. Fetch the audio of each item from the address that it gives (`yt-dlp --extract-audio`), and
     name the file after the item's `aid`. Some videos will have gone.
  Expected layout:
    <name>.json
    <aid>.wav, one for each video
unconfirmed:
  - The layout and key names come from one third-party loader.
