defaults:
  - params            # params.yaml
  - _self_
  - dataset: sim_wifi
  - model: default
  - split: auto
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

dataset:
  # With dataset=folder, give dataset.sensor too: wifi, acoustic, skeleton, channels or your own.
  path: null          # folder: where the recordings are
  pattern: null       # what their paths mean, as in {person}/{label}/{take}.dat
  columns: {}         # which column holds what, as in dataset.columns.person=subject_id
  background: null    # the label of recordings that hold no gesture, if it is not `nothing`
  exclude: null       # a text file that lists recordings to leave out, one a line
  where: {}           # keep only the rows with these values, as in dataset.where.room=lab
  # What the files do not say about themselves:
  rate_hz: null       # rows a second, of an array with no time stamps
  variable: null      # which array of a .mat, .npz, .h5 or .json file
  axes: null          # of that array, as in [receive,subcarrier,time]
  units: null         # linear or db; m, cm or mm
  use_columns: null   # those that hold measurements, as in 0-83 or [ax,ay,az]
  coordinates: null   # what each value of a joint is, as in [y,x,score]
  card: null          # nexmon or esp32, if a plain table holds that card's values
  mirrored: null      # true if the recorder mirrored the picture before it was tracked
  time_column: null   # its name, its number from 0, or none
  time_unit: null     # s, ms, us, 100ns or ns
  up: null            # a skeleton's vertical axis, as in z or -y
  joints: null        # a skeleton's layout, as in mediapipe_hand
  aspect: null        # of MediaPipe's image: its width over its height
  tracker: null       # of video: hands (the default), pose or holistic
  tracker_model: null # a file, in place of the one that `gesturelab fetch` gets
model:
  method: null        # a file of conf/method/, which gives the next two
  features: null      # series, flat, or {_target_: a function of a recording}
  estimator: null     # {_target_: a scikit-learn classifier}
  preprocess: []      # steps from a recording to a recording, before the features
  augment: []         # such steps, each of which makes a copy of every training recording
  files: []           # files and folders that your steps read, so that a change to them is seen
out: null             # build/runs/<dataset>-<model>-<split> unless given
refit: true           # false keeps the last fold's model, and fits none on all recordings
spotting: null        # true spots every held-out file; null a sample, if the set has background
sensitivity: 0.5      # of that spotting: higher misses fewer gestures, and raises more false alarms
cache_gb: 10          # the size of build/cache, past which the oldest entries are deleted

hydra:
  output_subdir: null
  sweep:
    subdir: ""
