# @package _global_
# Any sensor: a small convolutional network over its standard series.
model:
  name: cnn
  features: series
  estimator:
    _target_: gesturelab.Network
    module: {_target_: gesturelab.estimators.cnn.SmallCNN, width: 64, dropout: 0.3}
    learning_rate: 0.002
    epochs: 60
    patience: 12
    batch_size: 32
