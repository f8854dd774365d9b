# @package _global_
# WiFi: 30 bagged trees on the paper's features.
model: {name: bagged_trees, method: bagged_trees}
