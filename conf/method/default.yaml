# For a sensor that has no default model of its own: random kernels on its series.
features: series
estimator: {_target_: gesturelab.RocketRidgeClassifier, kernels: 2000, ridge: 0.1, width: 8}
