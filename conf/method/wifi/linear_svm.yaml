# After the preset of that name in MATLAB's Classification Learner.
features:
  _target_: gesturelab.sensors.wifi.paper.pipeline.extract
  hampel: ${wifi.hampel}
  gaussian: ${wifi.gaussian}
  interval: ${wifi.interval}
estimator:
  _target_: sklearn.pipeline.make_pipeline
  _args_:
    - _target_: gesturelab.sensors.wifi.paper.subcarrier.SubcarrierSelector
      rank: ${wifi.subcarrier.rank}
    - _target_: gesturelab.sensors.wifi.paper.interval_features.IntervalFeatures
      use: ${wifi.features.use}
      scale: ${wifi.features.scale}
    - {_target_: sklearn.svm.SVC, kernel: linear, C: 1}
