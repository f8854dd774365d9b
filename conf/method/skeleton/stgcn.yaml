features: {_target_: gesturelab.sensors.skeleton.features.graph.joints_with_parents, steps: 32}
estimator:
  _target_: gesturelab.Network
  module: {_target_: gesturelab.estimators.baselines.stgcn.STGCN, width: 16, dropout: 0.2}
  augment: {_target_: gesturelab.estimators.baselines.stgcn.moved}
  loss: {_target_: torch.nn.CrossEntropyLoss, label_smoothing: 0.1}
  standardize: false  # it would change the parents' numbers
  learning_rate: 0.01
  schedule: one_cycle
  weight_decay: 0.05
  epochs: 60
  patience: 25
  batch_size: 32
  fewest_examples: 256
  hold_out: recordings
