features: {_target_: gesturelab.sensors.skeleton.default.banks}
estimator:
  _target_: gesturelab.models.kernel_ridge.KernelRidgeClassifier
  count: ${skeleton.kernels.count}
  ridge: ${skeleton.kernels.ridge}
  weighed: [motion, posture, limbs]
  banks:
    # Of a body:
    motion: {share: 0.9, width: 40, level_free: 1.0, rescale: false}
    posture: {share: 0.4, width: 8, level_free: 0.3, rescale: false}
    limbs: {share: 0.6, width: 6, level_free: 0.3, rescale: true}
    # Of hands and other points:
    joints: {share: 0.4, width: 16, level_free: 0.5, rescale: false}
    path: {share: 0.4, width: 8, level_free: 0.5, rescale: false}
    moved: {share: 0.2, width: 12, level_free: 0.5, rescale: false}
    palm: {share: 0.3, width: 4, level_free: 0.5, rescale: true}
    shape: {share: 0.3, width: 12, level_free: 0.3, rescale: false}
    opening: {share: 0.3, width: 6, level_free: 0.3, rescale: true}
# It judges about 15 windows a second, and so has fewer kernels.
spotter:
  _target_: gesturelab.models.kernel_ridge.KernelRidgeClassifier
  count: 600
  ridge: ${skeleton.kernels.ridge}
  banks: ${..estimator.banks}
