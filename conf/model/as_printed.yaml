# @package _global_
# The published method with the mends switched off. The acoustic one has none.
model: {name: as_printed, method: paper}
wifi:
  interval: {end: first}
  features: {scale: interval}
skeleton:
  front: frame
  swap_below: 1.0
  dtw: {normalise: printed}
