# @package _global_
# Any sensor: tslearn's nearest neighbour by dynamic time warping, on its standard series.
model:
  name: dtw
  features: series
  estimator:
    _target_: sklearn.pipeline.make_pipeline
    _args_:
      - _target_: gesturelab.estimators.transformers.ChannelScaler
        with_std: ${has_mixed_units:${dataset.sensor}}
      - _target_: gesturelab.estimators.transformers.StepsFirst
      - _target_: tslearn.neighbors.KNeighborsTimeSeriesClassifier
        n_neighbors: 1
        metric: dtw
        metric_params: {global_constraint: sakoe_chiba, sakoe_chiba_radius: 8}
