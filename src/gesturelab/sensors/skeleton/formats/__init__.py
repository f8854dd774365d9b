"""Read recordings from files, pipes and arrays."""
