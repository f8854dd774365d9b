"""From recordings to arrays: a FeatureSet, the spotter's windows, and a survey of the files."""
