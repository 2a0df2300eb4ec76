# The same heads on the streaming ASR model.
defaults: [paper, _self_]

encoder: fastconformer
pretrained: null
train_encoder: false # true goes on training the ASR model too, which can cost its text
# The morae come 4 x 2 frames, or 320 ms, after the text would.
trunk: {kind: conv, width: 384, n_layers: 4, kernel: 7, lookahead: 2, feed_forward: 1536, dropout: 0.1}
factorised: true
augment: {time_masks: 0, frequency_masks: 0}
