# @package _global_
# The same architecture and code at a size that two CPU cores train in minutes.
model:
  model_defaults: {pred_hidden: 96, joint_hidden: 128}
  preprocessor: {features: 40}
  spec_augment: {freq_masks: 1, freq_width: 4, time_masks: 1, time_width: 0.02, mask_value: -10.0}
  encoder:
    n_layers: 2
    d_model: 128
    n_heads: 4
    subsampling_conv_channels: 32
    xscaling: false
    dropout: 0.0
    dropout_pre_encoder: 0.0
    dropout_att: 0.0
  decoder:
    prednet: {dropout: 0.1}
  joint:
    jointnet: {dropout: 0.0}

# Single characters: with an hour of speech, longer pieces are too rare to learn.
tokenizer:
  vocab_size: 2048
  max_piece_length: 1

schedules:
  pretrain: {lr: 0.45, warmup_steps: 200, context_warmup_steps: 800, max_steps: 2750}
  finetune: {lr: 0.3, warmup_steps: 100, max_steps: 2250}

trainer:
  validate_every_steps: 250
  checkpoint_every_steps: 250
  log_every_steps: 25
  loader: {batch_seconds: 30, n_buckets: 8, n_workers: 0}
