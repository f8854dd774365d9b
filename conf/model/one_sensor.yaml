# @package _global_
# Skeleton, Table 1: standard DTW.
model: {name: one_sensor, method: weighted_dtw}
skeleton:
  dtw: {alpha: 1.0, beta: 1.0, reliability: false, views: first}
