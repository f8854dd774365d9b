# @package _global_
# Any sensor: aeon's MiniRocket on its standard series. It needs the extra `baselines`.
model:
  name: minirocket
  features: series
  estimator:
    _target_: sklearn.pipeline.make_pipeline
    _args_:
      - _target_: gesturelab.estimators.transformers.ChannelScaler
        with_std: ${has_mixed_units:${dataset.sensor}}
      - {_target_: aeon.classification.convolution_based.MiniRocketClassifier, n_kernels: 10000}
