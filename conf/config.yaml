defaults:
  - params            # params.yaml
  - _self_
  - dataset: sim_wifi
  - model: default
  - split: auto
  - method: null      # chosen by dataset.sensor and model.method
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

dataset:
  path: null          # folder: where the recordings are
  pattern: null       # what their paths mean, as in {person}/{label}/{take}.dat
  columns: {}         # which column holds what, as in dataset.columns.person=subject_id
  background: null    # the label of recordings that hold no gesture
  exclude: null       # a text file that lists recordings to leave out, one a line
  where: {}           # keep only the rows with these values, as in dataset.where.room=lab
  # What the files do not say about themselves; docs/data.md explains each.
  rate_hz: null
  variable: null
  axes: null
  units: null
  time_column: null
  time_unit: null
  up: null
  joints: null
  aspect: null
  tracker: null       # of video: hands (the default), pose or holistic
  tracker_model: null # a file, in place of the one that `gesturelab fetch` gets
model:
  method: null
  features: null
  estimator: null
  preprocess: []      # steps from a recording to a recording, before the features
  augment: []         # such steps, each of which makes a copy of every training recording
out: null             # build/runs/<dataset>-<model>-<split> unless given
refit: true           # false keeps the last fold's model, and fits none on all recordings
spotting: false       # true also scores the events that each fold finds in its held-out files
sensitivity: 0.5      # of that spotting: higher misses fewer gestures, and raises more false alarms
cache_gb: 10          # the size of build/cache, past which the oldest entries are deleted

hydra:
  output_subdir: null
  sweep:
    subdir: ""
