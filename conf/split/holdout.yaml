# One stratified fold, for models that are slow to train.
by: random
max_folds: 1
