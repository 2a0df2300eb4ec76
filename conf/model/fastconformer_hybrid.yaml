# The streaming paper's model, in the form that NeMo's EncDecHybridRNNTCTCBPEModel takes.
# With 4,096 pieces it has 123.5M parameters. NeMo fills in the vocabulary sizes.
sample_rate: 16000
use_cer: true # as under aux_ctc: if stock NeMo trains this model further, it too validates by CER

model_defaults:
  enc_hidden: ${model.encoder.d_model}
  pred_hidden: 640
  joint_hidden: 640

preprocessor:
  _target_: nemo.collections.asr.modules.AudioToMelSpectrogramPreprocessor
  sample_rate: ${model.sample_rate}
  features: 80
  window_size: 0.025
  window_stride: 0.01
  window: hann
  n_fft: 512
  normalize: NA # statistics of the whole utterance are not known while it is being spoken
  dither: 1.0e-5
  pad_to: 0

spec_augment:
  _target_: nemo.collections.asr.modules.SpectrogramAugmentation
  freq_masks: 2
  freq_width: 27
  time_masks: 10
  time_width: 0.05
  mask_value: 0.0

encoder:
  _target_: nemo.collections.asr.modules.ConformerEncoder
  feat_in: ${model.preprocessor.features}
  n_layers: 17
  d_model: 512
  n_heads: 8
  ff_expansion_factor: 4
  subsampling: dw_striding
  subsampling_factor: 8
  subsampling_conv_channels: 256
  causal_downsampling: true
  self_attention_model: rel_pos
  xscaling: true
  att_context_style: chunked_limited
  # [left, right] in 80 ms frames: 1040, 480, 80 and 0 ms of look-ahead. The first is the default.
  att_context_size: [[70, 13], [70, 6], [70, 1], [70, 0]]
  att_context_probs: null # drawn evenly
  conv_kernel_size: 9
  conv_norm_type: layer_norm
  conv_context_size: causal
  dropout: 0.1
  dropout_pre_encoder: 0.1
  dropout_emb: 0.0
  dropout_att: 0.1
  sync_max_audio_length: false # a collective in every forward pass; uneven validation would hang

decoder:
  _target_: nemo.collections.asr.modules.RNNTDecoder
  blank_as_pad: true
  prednet:
    pred_hidden: ${model.model_defaults.pred_hidden}
    pred_rnn_layers: 2
    dropout: 0.2

joint:
  _target_: nemo.collections.asr.modules.RNNTJoint
  jointnet:
    joint_hidden: ${model.model_defaults.joint_hidden}
    activation: relu
    dropout: 0.2

decoding:
  strategy: greedy_batch
  greedy:
    max_symbols: 10
    use_cuda_graph_decoder: false # captured graphs have spoilt validation scores during training

aux_ctc:
  ctc_loss_weight: 0.3
  use_cer: true
  decoder:
    _target_: nemo.collections.asr.modules.ConvASRDecoder
    feat_in: ${model.encoder.d_model}
    num_classes: -1
    vocabulary: []
  decoding:
    strategy: greedy_batch

# Our loss reads its FastEmit weight from where NeMo's would.
loss:
  loss_name: default
  warprnnt_numba_kwargs:
    fastemit_lambda: 1.0e-4
