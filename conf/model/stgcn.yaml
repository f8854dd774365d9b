# @package _global_
# Skeletons with known bones: a spatial-temporal graph network.
model: {name: stgcn, method: stgcn}
