# The accent paper's model: Mimi's frozen encoder under a causal Llama stack.
encoder: mimi
pretrained: kyutai/mimi
train_encoder: false
trunk: {kind: llama, width: 512, n_layers: 24, n_heads: 8, feed_forward: 1376, dropout: 0.2}
factorised: false # true scores a mora and its accent apart, which suits little data
weights: {pa: 0.3, tt: 0.6, fo: 0.1} # a head with weight 0 is not built
pitch_tracker: harvest # or dio, which is far quicker
augment:
  speeds: [0.9, 1.0, 1.0, 1.0, 1.1]
  time_masks: 10
  time_share: 0.05
  frequency_masks: 2
  frequency_share: 0.3
# For a CPU: keep the frozen encoder's output for this many views of each clip, the first plain.
stored_views: null
decoding: greedy # or fusion or cond, which need a lexicon
