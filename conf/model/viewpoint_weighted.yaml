# @package _global_
# Skeleton, Table 1: viewpoint-weighted DTW, which includes the reliability of Eq. 7.
model: {name: viewpoint_weighted, method: weighted_dtw}
skeleton:
  dtw: {beta: 1.0}
