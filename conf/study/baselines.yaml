title: The standard baselines
grids:
  # Your own data set takes the first line. A model that is not for its sensor is left out.
  - dataset=hn_gestures,ultra_digits,nw_ucla,utd_mhad,utkinect,sfinge3d,wiar_distance model=default,paper,minirocket,minirocket_plain,dtw,lstm,resnet,transformer,stgcn
  - dataset=shrec17 split=part model=default,paper,minirocket,minirocket_plain,dtw,lstm,resnet,transformer,stgcn
plot: table
x: [split]
series: model
against: default
labels:
  split: Split
