features: {_target_: gesturelab.sensors.acoustic.features.plain.spectrogram}
estimator: {_target_: aeon.classification.convolution_based.MiniRocketClassifier, n_kernels: 10000}
