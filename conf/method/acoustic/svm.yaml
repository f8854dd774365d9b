features:
  _target_: gesturelab.sensors.acoustic.paper.pipeline.flat_image
  stft: ${acoustic.stft}
estimator:
  _target_: sklearn.pipeline.make_pipeline
  _args_:
    - {_target_: sklearn.preprocessing.StandardScaler}
    - {_target_: sklearn.svm.SVC, C: 100, gamma: auto}
