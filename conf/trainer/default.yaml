accelerator: auto
devices: 1
num_nodes: 1
precision: auto # bf16-mixed on GPUs that have it, else 32-true
max_steps: ${schedules.${schedule}.max_steps}
validate_every_steps: 5000
checkpoint_every_steps: 1000
log_every_steps: 50

loader:
  batch_seconds: auto # padded audio in one device's batch; auto fits each bucket to the card
  n_buckets: 30
  window_clips: 20000 # clips that are shuffled and bucketed together
  max_clip_seconds: 30
  n_workers: 4
