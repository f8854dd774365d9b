"""The index of a data set, the public sets, and cached features."""
