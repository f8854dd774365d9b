# Stratified folds.
by: random
