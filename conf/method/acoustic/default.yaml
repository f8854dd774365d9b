features: {_target_: gesturelab.sensors.acoustic.default.banks}
estimator:
  _target_: gesturelab.models.kernel_ridge.KernelRidgeClassifier
  count: ${acoustic.kernels.count}
  ridge: ${acoustic.kernels.ridge}
  banks:
    strokes: {share: 0.6, width: 3, level_free: 0.5, rescale: true}
    echo: {share: 0.6, width: 4, level_free: 0.5, rescale: true}
