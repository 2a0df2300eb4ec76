# The same heads on the streaming ASR model, which goes on training beside them.
defaults: [paper, _self_]

encoder: fastconformer
pretrained: null
trunk: {kind: conv, width: 256, n_layers: 4, kernel: 7, feed_forward: 1024, dropout: 0.1}
factorised: true
augment: {time_masks: 0, frequency_masks: 0} # it has NeMo's SpecAugment
