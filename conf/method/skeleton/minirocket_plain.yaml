features: {_target_: gesturelab.sensors.skeleton.features.plain.centred_joints}
estimator: {_target_: aeon.classification.convolution_based.MiniRocketClassifier, n_kernels: 10000}
