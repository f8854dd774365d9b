features: {_target_: gesturelab.sensors.wifi.default.banks}
estimator:
  _target_: gesturelab.models.kernel_ridge.KernelRidgeClassifier
  count: ${wifi.kernels.count}
  ridge: ${wifi.kernels.ridge}
  weighed: [amplitude, doppler, path, power, share, shadow, shadow_power]
  banks:
    amplitude: {share: 0.2, width: 8, level_free: 1.0, rescale: true}
    doppler: {share: 0.5, width: 8, level_free: 0.8, rescale: true}
    path: {share: 0.5, width: 8, level_free: 0.8, rescale: true}
    power: {share: 0.45, width: 8, level_free: 0.8, rescale: true}
    share: {share: 0.45, width: 8, level_free: 0.8, rescale: true}
    shadow: {share: 0.45, width: 8, level_free: 1.0, rescale: true}
    shadow_power: {share: 0.6, width: 8, level_free: 0.8, rescale: true}
