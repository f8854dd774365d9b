defaults:
  - params            # params.yaml
  - _self_
  - dataset: sim_wifi
  - model: default
  - split: auto
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

dataset:
  path: null          # folder: where the recordings are
  rate_hz: null       # of arrays with no time stamps
  where: {}           # keep only the rows with these values, as in dataset.where.room=lab
out: null             # build/runs/<dataset>-<model>-<split> unless given
refit: true           # false keeps the last fold's model, and fits none on all recordings

hydra:
  output_subdir: null
  sweep:
    subdir: ""
