# The model of `kikitori assess`: Whisper's frozen encoder, with the pitch as a further input.
defaults: [paper, _self_]

encoder: whisper
pretrained: openai/whisper-small
trunk: {kind: conv, width: 256, n_layers: 4, kernel: 7, lookahead: 3, feed_forward: 512, dropout: 0.15}
factorised: true
weights: {pa: 1.0, tt: 0, fo: 0} # every clip has morae, and the pitch is given
augment: {speeds: [1.0], time_masks: 0, frequency_masks: 0} # the altered corpus has its own
stored_views: 1
