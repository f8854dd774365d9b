# @package _global_
# Skeleton, Table 1: motion-weighted DTW.
model: {name: motion_weighted, method: weighted_dtw}
skeleton:
  dtw: {alpha: 1.0, reliability: false}
