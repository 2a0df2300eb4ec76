"""Training on Lightning: data order, EMA, validation and checkpoints."""
