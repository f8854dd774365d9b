features:
  _target_: gesturelab.sensors.acoustic.paper.pipeline.image
  stft: ${acoustic.stft}
estimator:
  _target_: sklearn.pipeline.make_pipeline
  _args_:
    - _target_: gesturelab.sensors.acoustic.paper.pipeline.NetworkInput
    - _target_: gesturelab.Network
      module: {_target_: gesturelab.sensors.acoustic.paper.networks.spectrogram_cnn}
      learning_rate: ${acoustic.network.learning_rate}
      epochs: ${acoustic.network.epochs}
      patience: ${acoustic.network.patience}
      batch_size: ${acoustic.network.batch}
      standardize: false
      hold_out: recordings
