# Raw recordings -> features -> models -> report, for the experiments that params.yaml lists.
#
# `settings` checks a data set's parameters, and writes for each later stage a small file of just
# the parameters, data and code that it uses. A stage reruns only when its own file changes.
vars:
  - stage: gesturelab stage

stages:
  code:
    cmd: ${stage} code
    deps: [src, constraints.txt]
    outs:
      - build/code.json

  settings:
    foreach: ${experiments.datasets}
    do:
      cmd: ${stage} settings ${key}
      params:
        - params.yaml:
      deps:
        - build/code.json
        - conf
        - recordings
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
