features:
  _target_: gesturelab.estimators.rocket.rocket_features
  banks: {_target_: gesturelab.sensors.acoustic.features.default.banks_with_reflections, _partial_: true}
  count: ${acoustic.kernels.count}
  seed: ${seed}
  kernels:
    strokes: {share: 0.6, width: 3, level_free: 0.5, rescale: true, spread: 0.65}
    echo: {share: 0.6, width: 4, level_free: 0.5, rescale: true, spread: 0.65}
estimator:
  _target_: gesturelab.estimators.bank_ridge.BankRidge
  ridge: ${acoustic.kernels.ridge}
