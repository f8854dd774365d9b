"""What is wrong with a data set. Each recording is judged against the set's own spread."""
