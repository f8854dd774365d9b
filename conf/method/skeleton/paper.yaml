features:
  _target_: gesturelab.sensors.skeleton.paper.pipeline.extract
  front: ${skeleton.front}
estimator:
  _target_: gesturelab.sensors.skeleton.paper.pipeline.WeightedDTW
  alpha: ${skeleton.dtw.alpha}
  beta: ${skeleton.dtw.beta}
  reliability: ${skeleton.dtw.reliability}
  views: ${skeleton.dtw.views}
  normalise: ${skeleton.dtw.normalise}
  templates: ${skeleton.dtw.templates}
  swap_below: ${skeleton.swap_below}
