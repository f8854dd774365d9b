features: {_target_: gesturelab.wifi.default.extract}
estimator:
  _target_: gesturelab.models.ensemble.KernelEnsemble
  count: ${wifi.kernels.count}
  ridge: ${wifi.kernels.ridge}
  random_state: ${seed}
  banks:
    amplitude: {width: 8, level_free: 1.0, rescale: true}
    doppler: {width: 8, level_free: 0.8, rescale: true}
    path: {width: 8, level_free: 0.8, rescale: true}
