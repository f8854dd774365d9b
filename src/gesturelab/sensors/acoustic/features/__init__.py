"""What the default model and the spotter see of a recording."""
