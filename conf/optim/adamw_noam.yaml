# Noam's `lr` is a scale factor. The peak is lr / sqrt(d_model * warmup_steps): 7.2e-4 here.
lr: 2.0
warmup_steps: 15000
min_lr: 5.0e-6
betas: [0.9, 0.98]
weight_decay: 1.0e-3
clip_norm: 1.0
ema_decay: 0.9995
init: calibrated # or nemo: NeMo's random weights as they come
context_warmup_steps: 0 # steps at the first attention context alone, before all are drawn
