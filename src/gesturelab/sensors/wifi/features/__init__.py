"""Compute what the default model and the spotter see of a recording."""
