# Figures quoted from the paper. None was measured by us, and every report says so beside them.
source: "Yinchang Yang, Interspeech 2026, DOI 10.21437/Interspeech.2026-3380"

sets:
  jsut: JSUT
  commonvoice16: Common Voice 16.1
  tedxjp10k: TEDxJP-10K
  fleurs: FLEURS
  spreds: SPREDS-D1

# A run matches a system by its model's `hub_name`, or else by its own name, `run`.
# `cer` is in percent, by decoder and look-ahead: the sets in the order above, then their mean.
# null: not printed in the paper.
systems:
  - name: M1-6
    run: r4
    hub_name: streaming-ja-asr-anon/parakeet-streaming-ja-fully-open
    cer:
      rnnt-1040: [9.17, 15.87, 12.36, 6.96, 17.58, 12.39]
      rnnt-480: [9.24, 16.05, 12.94, 7.11, 17.91, 12.65]
      rnnt-80: [9.72, 16.64, 14.96, 7.58, 18.24, 13.43]
      rnnt-0: [10.30, 17.04, 16.74, 7.65, 18.46, 14.04]
      ctc-1040: [10.16, 17.52, 15.76, 7.72, 17.85, 13.80]
      ctc-480: [10.55, 17.90, 16.60, 7.81, 18.97, 14.37]
      ctc-80: [11.21, 18.48, 19.90, 8.15, 20.16, 15.58]
      ctc-0: [11.90, 18.81, 21.50, 8.33, 20.40, 16.19]
    speed: {device: RTX 6000 Ada, batch: 1220.4, streaming: 446, lookahead_ms: 1040}
  - name: M1-4
    run: r2
    cer:
      rnnt-1040: [8.90, 15.62, 13.18, 8.00, 17.83, null]
      ctc-1040: [9.40, 16.81, 13.81, 9.49, 18.53, null]

  # The rest of the growing mixtures and of the 2x2 study. R0 is P2 unfiltered, and R2 is P4.
  - {name: R0, run: r0, cer: {ctc-1040: [10.32, null, 25.80, 10.31, 18.08, null]}}
  - {name: R1, run: r1, cer: {ctc-1040: [10.42, null, 13.71, 9.32, 19.54, null]}}
  - {name: R3, run: r3, cer: {ctc-1040: [9.12, null, 12.90, 9.23, 16.79, null]}}
  - {name: P1, run: p1-unfiltered, cer: {ctc-1040: [10.16, null, 24.20, 10.12, 21.77, null]}}
  - {name: P1, run: p1-stratified, cer: {ctc-1040: [9.77, null, 19.81, 10.30, 21.21, null]}}
  - {name: P2, run: p2-stratified, cer: {ctc-1040: [10.59, null, 21.22, 10.35, 20.90, null]}}
  - {name: P3, run: p3-unfiltered, cer: {ctc-1040: [9.86, null, 13.20, 10.01, 18.19, null]}}
  - {name: P3, run: p3-stratified, cer: {ctc-1040: [9.19, null, 13.25, 9.71, 17.82, null]}}
  - {name: P4, run: p4-stratified, cer: {ctc-1040: [9.32, null, 17.17, 8.71, 18.75, null]}}

  # Baselines. We cannot run the last two, which are ESPnet models.
  - name: parakeet-0.6b-ja
    hub_name: nvidia/parakeet-tdt_ctc-0.6b-ja
    cer:
      tdt-full: [6.4, 13.2, 9.0, 5.78, 15.48, 10.0]
      ctc-full: [6.5, 13.3, 9.1, 5.86, 15.70, 10.1]
  - name: Whisper large-v3
    hub_name: openai/whisper-large-v3
    cer: {attention-full: [7.19, 15.95, 9.84, 4.91, 15.57, 10.7]}
  - name: ReazonSpeech NeMo-v2
    hub_name: reazon-research/reazonspeech-nemo-v2
    cer: {rnnt-full: [8.47, 17.27, 19.76, 6.52, 18.72, 14.1]}
  - name: OWSM-CTC v4
    cer: {ctc-full: [8.84, 16.98, 17.60, 6.68, 17.64, 13.5]}
  - name: espnet-str
    cer: {ctc-full: [11.58, 26.65, 15.16, 14.90, 12.39, 16.1]}
