# @package _global_
# Any sensor: a Transformer encoder on patches of its series.
model:
  name: transformer
  features: series
  estimator:
    _target_: gesturelab.Network
    module: {_target_: gesturelab.estimators.baselines.transformer.Transformer, width: 64, layers: 2, heads: 4}
    augment: {_target_: gesturelab.estimators.baselines.augmentation.varied}
    loss: {_target_: torch.nn.CrossEntropyLoss, label_smoothing: 0.1}
    standardize: ${has_mixed_units:${dataset.sensor}}
    learning_rate: 0.005
    schedule: one_cycle
    weight_decay: 0.05
    epochs: 60
    patience: 25
    batch_size: 32
    fewest_examples: 256
    hold_out: recordings
