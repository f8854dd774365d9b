# Five folds that keep similar recordings of a gesture together.
by: clusters
