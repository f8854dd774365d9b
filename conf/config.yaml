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
  pattern: null       # what their paths mean, as in {person}/{label}/{take}.dat
  columns: {}         # which column holds what, as in dataset.columns.person=subject_id
  rate_hz: null       # of arrays with no time stamps
  where: {}           # keep only the rows with these values, as in dataset.where.room=lab
out: null             # build/runs/<dataset>-<model>-<split> unless given
refit: true           # false keeps the last fold's model, and fits none on all recordings

hydra:
  output_subdir: null
  sweep:
    subdir: ""
