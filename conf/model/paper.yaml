# @package _global_
# Each sensor's published method, with its gaps filled and its faults mended.
model: {name: paper, method: paper}
