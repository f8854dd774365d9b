features: {_target_: gesturelab.sensors.wifi.features.plain.amplitudes}
estimator: {_target_: aeon.classification.convolution_based.MiniRocketClassifier, n_kernels: 10000}
