accelerator: auto
devices: 1
num_nodes: 1
precision: auto # bf16-mixed on GPUs that have it, else 32-true
max_steps: ${schedules.${schedule}.max_steps}
validate_every_steps: ${schedules.${schedule}.validate_every_steps}
checkpoint_every_steps: 1000
log_every_steps: 50

loader:
  batch_seconds: auto # padded audio in one device's batch; auto fits each bucket to the card
  max_auto_seconds: ${schedules.${schedule}.max_auto_seconds} # however large the card
  max_batch_clips: null # of all devices together
  n_buckets: 30
  window_clips: 20000 # clips that are shuffled and bucketed together
  max_clip_seconds: 30
  join_share: 0.5 # of the clips, joined in twos and threes so that long recordings work
  n_workers: 4
