# metrics.jsonl, and TensorBoard events under the run folder.
kind: tensorboard
