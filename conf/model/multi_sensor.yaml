# @package _global_
# Skeleton, Table 1: DTW with multiple sensors.
model: {name: multi_sensor, method: weighted_dtw}
skeleton:
  dtw: {alpha: 1.0, beta: 1.0, reliability: false}
