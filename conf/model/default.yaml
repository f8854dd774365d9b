# @package _global_
# Random kernels and ridge classifiers on the physics of each sensor.
model: {name: default, method: default}
