features:
  _target_: gesturelab.estimators.rocket.rocket_features
  banks: {_target_: gesturelab.sensors.skeleton.features.default.all_banks, _partial_: true}
  count: ${skeleton.kernels.count}
  seed: ${seed}
  kernels:
    # Of a body:
    motion: {share: 0.9, width: 40, level_free: 1.0, rescale: false, spread: 0.13, hold_ends: true}
    posture: {share: 0.4, width: 8, level_free: 0.3, rescale: false, spread: 0.17, level: 0.6, hold_ends: true}
    limbs: {share: 0.6, width: 6, level_free: 0.3, rescale: true, spread: 0.6, hold_ends: true}
    angles: {share: 0.5, width: 6, level_free: 0.3, rescale: false, spread: 0.25, level: 0.6, hold_ends: true}
    # Of hands and other points:
    joints: {share: 0.4, width: 16, level_free: 0.5, rescale: false, spread: 0.8, level: 0.7}
    path: {share: 0.4, width: 8, level_free: 0.5, rescale: false, spread: 0.8, level: 0.7}
    moved: {share: 0.2, width: 12, level_free: 0.5, rescale: false, spread: 0.3, level: 0.1}
    palm: {share: 0.3, width: 4, level_free: 0.5, rescale: true, spread: 0.6}
    shape: {share: 0.3, width: 12, level_free: 0.3, rescale: false, spread: 0.3, level: 0.85}
    # Of other points only:
    opening: {share: 0.3, width: 6, level_free: 0.3, rescale: true, spread: 0.5}
    # Of hands only:
    bones: {share: 0.27, width: 16, level_free: 0.2, rescale: false, spread: 0.23, level: 0.45, hold_ends: true}
    bends: {share: 0.27, width: 16, level_free: 0.2, rescale: false, spread: 0.19, level: 0.42, hold_ends: true}
    gaps: {share: 0.27, width: 16, level_free: 0.2, rescale: false, spread: 0.37, level: 0.9, hold_ends: true}
    about: {share: 0.27, width: 16, level_free: 0.2, rescale: false, spread: 0.37, level: 0.85, hold_ends: true}
    velocity: {share: 0.27, width: 16, level_free: 0.2, rescale: false, spread: 0.7, level: 0.2, hold_ends: true}
    place: {share: 0.27, width: 8, level_free: 0.2, rescale: false, spread: 0.22, level: 0.25, hold_ends: true}
estimator:
  _target_: gesturelab.estimators.bank_ridge.BankRidge
  ridge: ${skeleton.kernels.ridge}
  weighed: [motion, joints]
