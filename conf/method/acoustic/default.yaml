features: {_target_: gesturelab.acoustic.default.extract}
estimator:
  _target_: gesturelab.models.ensemble.KernelEnsemble
  count: ${acoustic.kernels.count}
  ridge: ${acoustic.kernels.ridge}
  random_state: ${seed}
  banks:
    strokes: {width: 3, level_free: 0.5, rescale: true}
    echo: {width: 4, level_free: 0.5, rescale: true}
