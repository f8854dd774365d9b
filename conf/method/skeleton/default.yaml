features:
  _target_: gesturelab.skeleton.default.extract
  landmarks: [0, 2, 3, 5, 7, 9, 11, 13, 14, 17, 18]
estimator:
  _target_: gesturelab.models.ensemble.KernelEnsemble
  count: ${skeleton.kernels.count}
  ridge: ${skeleton.kernels.ridge}
  random_state: ${seed}
  banks:
    motion: {width: 40, level_free: 1.0, rescale: false}
    posture: {width: 8, level_free: 0.3, rescale: false}
    speed: {width: 8, level_free: 0.3, rescale: false}
spotter:
  _target_: gesturelab.models.ensemble.KernelEnsemble
  count: 500
  ridge: ${skeleton.kernels.ridge}
  random_state: ${seed}
  banks:
    motion: {width: 40, level_free: 1.0, rescale: false}
    posture: {width: 8, level_free: 0.3, rescale: false}
    speed: {width: 8, level_free: 0.3, rescale: false}
