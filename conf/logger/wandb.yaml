# metrics.jsonl, and Weights & Biases: online if you are logged in, else offline in the run folder.
kind: wandb
project: kikitori
