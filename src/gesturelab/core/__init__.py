"""What every sensor builds on: the sensor contract, errors, settings and plain files."""
