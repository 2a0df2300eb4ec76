{} # for a model with no FastConformer
