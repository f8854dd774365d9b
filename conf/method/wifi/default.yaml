features:
  _target_: gesturelab.estimators.rocket.rocket_features
  banks: {_target_: gesturelab.sensors.wifi.features.default.windowed_banks, _partial_: true}
  count: ${wifi.kernels.count}
  seed: ${seed}
  pool: false
  # No bank gives levels: those of single antennas and bands belong to the room.
  kernels:
    amplitude: {share: 0.25, width: 8, level_free: 1.0, rescale: true, levels: false, spread: 0.55, hold_ends: true}
    doppler: {share: 0.23, width: 8, level_free: 0.8, rescale: true, levels: false, spread: 0.85, hold_ends: true}
    path: {share: 0.23, width: 8, level_free: 0.8, rescale: true, levels: false, spread: 0.65, hold_ends: true}
    power: {share: 0.2, width: 8, level_free: 0.8, rescale: true, levels: false, spread: 1.1, hold_ends: true}
    shadow_power: {share: 0.27, width: 8, level_free: 0.8, rescale: true, levels: false, spread: 1.2, hold_ends: true}
    plain_power: {series: power, share: 0.35, width: 8, level_free: 0.5, rescale: false, spread: 1.5, level: 1.0, offset: 2.0, hold_ends: true}
    plain_shadow_power: {series: shadow_power, share: 0.35, width: 8, level_free: 0.5, rescale: false, spread: 1.5, level: 1.0, offset: 2.0, hold_ends: true}
estimator:
  _target_: gesturelab.estimators.bank_ridge.BankRidge
  ridge: ${wifi.kernels.ridge}
  weighed: [amplitude, doppler, path, power, shadow_power]
  capped: [amplitude]
