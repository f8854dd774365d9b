# The test part of a set that comes divided.
by: part
