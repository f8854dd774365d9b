# Raw recordings -> features -> models -> report, for the experiments that params.yaml lists.
#
# `settings` checks a data set's parameters, and writes for each later stage a small file of just
# the parameters, data and code that it uses. A stage reruns only when its own file changes.
vars:
  - stage: env PATH=".venv/bin:$PATH" gesturelab stage

stages:
  settings:
    foreach: ${experiments.datasets}
    do:
      cmd: ${stage} settings ${key}
      params:
        - experiments.models
        - seed
        - split
        - ${item}
      deps:
        - conf
        - recordings
        - src/gesturelab/${item}
        - src/gesturelab/base
        - src/gesturelab/datasets
        - src/gesturelab/evaluation
        - src/gesturelab/spotting
        - src/gesturelab/models
        - src/gesturelab/recognizer.py
        - src/gesturelab/workflow/config.py
        - src/gesturelab/workflow/experiment.py
        - src/gesturelab/workflow/stages.py
      outs:
        - build/settings/${key}

  recordings:
    foreach: ${experiments.datasets}
    do:
      cmd: ${stage} recordings ${key}
      deps:
        - build/settings/${key}/recordings.json
      outs:
        - build/recordings/${key}

  features:
    matrix: &experiments
      dataset: ${experiments.datasets}
      model: ${experiments.models}
    cmd: ${stage} features ${item.dataset} ${item.model}
    deps:
      - build/recordings/${item.dataset}
      - build/settings/${item.dataset}/${item.model}.features.json
    outs:
      - build/features/${key}

  model:
    matrix: *experiments
    cmd: ${stage} model ${item.dataset} ${item.model}
    deps:
      - build/features/${key}
      - build/settings/${item.dataset}/${item.model}.model.json
    outs:
      - build/models/${key}
    metrics:
      - metrics/${key}.json:
          cache: false
    plots:
      - build/plots/${key}.csv:
          template: confusion
          x: predicted
          y: label
          title: ${key}

  report:
    cmd: ${stage} report
    params:
      - experiments
    deps:
      - build/models
    outs:
      - build/summary.txt
