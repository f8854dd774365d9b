# Every hyperparameter, for `dvc repro` and `gesturelab run` alike.

experiments:                # `dvc repro` builds every model on every data set
  models: [paper, default]
  datasets:                 # name: sensor
    sim_wifi: wifi
    sim_acoustic: acoustic
    sim_skeleton: skeleton
    # hn_gestures: wifi       # public sets need `make data` first
    # ultra_digits: acoustic
    # nw_ucla: skeleton
    # mine: wifi              # your own, in recordings/mine

seed: 0

split:
  by: auto                  # auto (the strictest that the data allows), clusters, time, random, or an index column
  held_out: each            # of that column's values: each in turn, the last, the even ones, or folds
  test: null                # or these values only, as in office or [lab, hall]
  train: null               # the values that train; null for all the others
  pairs: false              # also train on each value alone, and test on each
  allow_twins: false        # true: go on even if the held-out groups look like copies of the others
  folds: 5                  # of a random split, and the most that auto makes of people
  test_fraction: 0.3        # time: the share of late takes
  shots: 0                  # early takes per gesture of the held-out group that join the training
  train_size: null          # train on this many recordings only
  people: 1.0               # train on this share of the training people
  takes: 1.0                # and on this share of their takes of each gesture
  max_folds: null           # stop after this many folds
  unknown: 0.0              # share of the gestures kept out of training, to score `unknown`
  gestures: null            # train on cut takes of these alone; the others are movement never learnt

wifi:
  hampel: {h: 5, n: 3}                # half window in packets; MADs
  gaussian: {k: 30, sigma2: 20.0}     # half window in packets; variance in packets²
  interval:
    method: mmad                      # mmad or mad
    c: 10                             # half window in packets
    threshold: 0.2                    # T, as a share of the curve's range above its minimum
    end: last                         # the last or first drop below T
  subcarrier: {rank: 1}
  features:
    use: [points, statistics]         # also sample_entropy, time_energy, frequency_energy
    scale: fold                       # by the training fold, or each interval to 0..1
  subspace: {m: 29, n: 30}            # columns per learner; learners
  kernels: {count: 1000, ridge: 0.05} # the default model: kernels, times each bank's share; penalty
  simulator: {people: 5, takes: 16, streams: 0, spacing_m: 1.5, offset_m: 0.0, environment: clear}

acoustic:
  tone_hz: null                       # null finds it in each recording
  stft: {window: 500, overlap: null, nfft: null}  # samples; null gives the paper's 475 and 2048 at 500
  network: {epochs: 60, patience: 12, batch: 16, learning_rate: 0.002}
  noise:
    snr_db: null                      # null mixes nothing in
    file: null                        # null synthesises it
    kind: music                       # music, or hiss within 500 Hz of the tone
    during: both                      # train, test or both
  pad_s: null                         # extend every clip to this length with stillness
  kernels: {count: 1500, ridge: 0.03}
  simulator: {people: 4, takes: 6, streams: 0, music_db: null}  # music's level against the tone

skeleton:
  front: clip                         # one rotation per clip, or per frame
  swap_below: 0.7                     # mirror a view when that shrinks its distance to this share
  dtw:
    alpha: 0.3                        # floor of the viewpoint weight; 1 turns it off
    beta: 0.4                         # floor of the motion weight; 1 turns it off
    reliability: true                 # Eq. 7
    views: all                        # all, or the first sensor only
    normalise: mended                 # Eq. 6 as the text describes it, or as printed
    templates: medoid                 # medoid, all or barycenter
  kernels: {count: 1500, ridge: 0.02}
  simulator: {people: 6, takes: 3}

channels:
  kernels: {count: 2500, ridge: 0.1}
  simulator: {people: 4, takes: 8, streams: 0}
