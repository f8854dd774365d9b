features:
  _target_: gesturelab.sensors.wifi.paper.extract
  hampel: ${wifi.hampel}
  gaussian: ${wifi.gaussian}
  interval: ${wifi.interval}
estimator:
  _target_: sklearn.pipeline.make_pipeline
  _args_:
    - _target_: gesturelab.sensors.wifi.subcarrier.SubcarrierSelector
      rank: ${wifi.subcarrier.rank}
    - _target_: gesturelab.sensors.wifi.features.IntervalFeatures
      use: ${wifi.features.use}
      scale: ${wifi.features.scale}
    - _target_: gesturelab.models.subspace.SubspaceKNN
      m: ${wifi.subspace.m}
      n: ${wifi.subspace.n}
      random_state: ${seed}
