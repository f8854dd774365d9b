# @package _global_
# Acoustic: the 9-layer CNN on the waveform.
model: {name: raw_cnn, method: raw_cnn}
