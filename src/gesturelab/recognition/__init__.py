"""A model of one sensor: as configured, as trained, and as saved."""
