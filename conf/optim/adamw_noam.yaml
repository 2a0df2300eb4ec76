decay: ${schedules.${schedule}.decay}
lr: ${schedules.${schedule}.lr}
warmup_steps: ${schedules.${schedule}.warmup_steps}
min_lr: 5.0e-6
betas: [0.9, 0.98]
weight_decay: 1.0e-3
clip_norm: 1.0
ema_decay: 0.9995
# The RNNT gradient skips lattice cells that a smaller share of alignments visit. 0 is exact.
min_occupancy: 1.0e-3
init: calibrated # or nemo: NeMo's random weights as they come
# Steps at the first attention context alone, before all are drawn.
context_warmup_steps: ${schedules.${schedule}.context_warmup_steps}
