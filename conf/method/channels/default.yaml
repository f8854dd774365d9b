features: {_target_: gesturelab.sensors.channels.features.four_views}
estimator:
  _target_: gesturelab.RocketRidgeClassifier
  kernels: ${channels.kernels.count}
  ridge: ${channels.kernels.ridge}
  width: 8
