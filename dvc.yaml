# recordings -> features -> model -> report, for the experiments that params.yaml lists.
# In each of the first three stages, ${key} is a data set's name, and ${item} its sensor.
stages:
  recordings:
    foreach: ${experiments.datasets}
    do:
      cmd: gesturelab stage recordings ${key}
      params:
        - seed
        - experiments.models
        - ${item}.simulator
      deps:
        - recordings
        - conf
        - src/gesturelab/core
        - src/gesturelab/data
        - src/gesturelab/io
        - src/gesturelab/sensors
        - constraints.txt
      outs:
        - build/recordings/${key}

  features:
    foreach: ${experiments.datasets}
    do:
      cmd: gesturelab stage features ${key}
      params:
        - seed
        - split.by
        - experiments.models
        - ${item}
      deps:
        - build/recordings/${key}
        - conf
        - src/gesturelab/core
        - src/gesturelab/data
        - src/gesturelab/io
        - src/gesturelab/estimators
        - src/gesturelab/features
        - src/gesturelab/model
        - src/gesturelab/sensors
        - constraints.txt
      outs:
        - build/features/${key}

  model:
    foreach: ${experiments.datasets}
    do:
      cmd: gesturelab stage model ${key}
      params:
        - seed
        - split
        - experiments.models
        - ${item}
      deps:
        - build/recordings/${key}
        - build/features/${key}
        - conf
        - src/gesturelab/core
        - src/gesturelab/data
        - src/gesturelab/evaluation
        - src/gesturelab/estimators
        - src/gesturelab/features
        - src/gesturelab/model
        - src/gesturelab/sensors
        - constraints.txt
      outs:
        - build/models/${key}

  report:
    cmd: gesturelab stage report
    params:
      - experiments
    deps:
      - build/models
      - src/gesturelab/report
    outs:
      - build/summary.txt
    metrics:
      - metrics:
          cache: false
          persist: true
    plots:
      - build/plots:
          cache: false
          persist: true  # or DVC would delete the user's own files there
          template: confusion
          x: predicted
          y: label
