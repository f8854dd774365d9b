# For a sensor that has no default model of its own: random kernels on its series.
features: series
estimator:
  _target_: gesturelab.estimators.bank_ridge.BankRidge
  count: 2000
  ridge: 0.1
  banks:
    values: {share: 1, width: 8, level_free: 0.5, rescale: true}
