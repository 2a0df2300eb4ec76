# Figures quoted from the accent paper. None was measured by us, and every report says so.
source: "Kubo, Sproat, Taguchi and Jones, Interspeech 2026, DOI 10.21437/Interspeech.2026-1672"

sets: {eval1: CSJ eval1, eval2: CSJ eval2, eval3: CSJ eval3, jsut: JSUT}
averaged: [eval1, eval2, eval3] # the paper prints no means, so they are computed

# A line matches the row `row` of the run `run`. Percents are in the order of the sets:
# MLER with accent `ignored` or `counted`, and the CER of `text`.
systems:
  - label: Whisper
    note: oracle; the paper's is whisper-1
    run: accent-whisper
    row: oracle
    ignored: [20.6, 15.1, 13.5, 2.8]
    counted: [24.3, 19.7, 16.5, 6.8]
  - label: Multipa
    note: oracle
    run: accent-multipa
    row: oracle
    ignored: [17.2, 19.8, 18.3, 16.2]
  - label: PA-only
    run: accent-pa
    row: greedy
    ignored: [7.2, 7.6, 7.9, 6.6]
    counted: [11.5, 11.9, 13.5, 13.2]
  - label: MT
    note: PA, TT and fo
    run: accent-mt
    row: greedy
    is_baseline: true
    ignored: [4.4, 4.9, 5.0, 5.8]
    counted: [7.3, 7.8, 9.1, 9.9]
  - label: MT+Cond
    run: accent-mt
    row: cond
    ignored: [4.3, 5.2, 5.0, 6.1]
    counted: [7.3, 8.2, 9.3, 10.3]
  - label: MT+LF
    note: its own text
    run: accent-mt
    row: fusion
    ignored: [4.1, 4.8, 4.9, 6.1]
    counted: [7.0, 7.7, 9.1, 10.3]
  - label: MT+LF
    note: Whisper's text
    run: accent-mt
    row: fusion-whisper
    ignored: [4.3, 4.8, 4.6, 2.1]
    counted: [7.2, 7.6, 8.8, 6.4]
  - label: MT+LF
    note: TT-only's text
    run: accent-mt
    row: fusion-tt-only
    ignored: [3.1, 4.1, 4.1, 4.3]
    counted: [6.0, 7.1, 8.3, 8.6]

texts:
  - label: Whisper
    note: the paper's is whisper-1
    run: accent-whisper
    row: oracle
    text: [18.9, 17.2, 15.1, 8.3]
  - {label: TT-only, run: accent-tt, row: (own), text: [4.6, 5.4, 5.6, 17.8]}
  - {label: MT, run: accent-mt, row: (own), is_baseline: true, text: [6.3, 6.8, 7.8, 22.6]}

tasks:
  - {label: PA, note: core, run: accent-pa, is_baseline: true, counted: [11.5, 11.9, 13.5, 13.2]}
  - {label: PA+TT, note: core, run: accent-pa-tt-core, counted: [11.1, 11.0, 12.9, 12.8]}
  - {label: PA+TT, note: with noncore, run: accent-pa-tt, counted: [7.7, 8.1, 9.5, 10.1]}
  - {label: PA+fo, note: core, run: accent-pa-fo-core, counted: [11.8, 11.9, 14.0, 13.7]}
  - {label: PA+fo, note: with noncore, run: accent-pa-fo, counted: [11.8, 12.4, 13.9, 12.5]}
  - {label: PA+TT+fo, note: with noncore, run: accent-mt, counted: [7.3, 7.8, 9.1, 9.9]}
