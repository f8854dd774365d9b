# @package _global_
# Acoustic: a tree of depth 4 on the spectrogram.
model: {name: tree, method: tree}
