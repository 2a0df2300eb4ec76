# @package _global_
# The same architecture and code at a size that two CPU cores train in minutes.
model:
  model_defaults: {pred_hidden: 96, joint_hidden: 96}
  spec_augment: {freq_masks: 1, freq_width: 10, time_masks: 2, time_width: 0.03, mask_value: -8.0}
  encoder:
    n_layers: 4
    d_model: 96
    n_heads: 4
    subsampling_conv_channels: 24
    xscaling: false
    dropout: 0.0
    dropout_pre_encoder: 0.0
    dropout_att: 0.0
  decoder:
    prednet: {dropout: 0.1}
  joint:
    jointnet: {dropout: 0.0}

tokenizer:
  vocab_size: 256
  max_piece_length: 4

optim:
  lr: 0.4
  warmup_steps: 200

trainer:
  max_steps: 2000
  validate_every_steps: 200
  checkpoint_every_steps: 200
  log_every_steps: 20
  loader: {batch_seconds: 45, n_buckets: 8, n_workers: 0}
