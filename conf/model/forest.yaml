# @package _global_
# Acoustic: 200 trees on the spectrogram.
model: {name: forest, method: forest}
