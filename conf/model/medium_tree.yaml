# @package _global_
# WiFi: one tree of 20 splits on the paper's features.
model: {name: medium_tree, method: medium_tree}
