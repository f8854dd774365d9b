# @package _global_
# Skeleton: tslearn's plain DTW nearest neighbour, on the fused views.
model: {name: tslearn, method: tslearn}
skeleton:
  dtw: {alpha: 1.0, beta: 1.0}
