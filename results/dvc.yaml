# Every accuracy in the docs: `make results`.
# A stage per study, then its figure and the tables of docs/results.md.
# The public sets are pinned by their digests in src/gesturelab/data, so data/ is no dependency.
stages:
  study:
    foreach:
      mad_vs_mmad: wifi
      subcarrier_rank: wifi
      training_size: wifi
      transceiver_spacing: wifi
      body_offset: wifi
      environment: wifi
      feature_sets: wifi
      hampel: wifi
      gaussian: wifi
      mmad_window: wifi
      subspace: wifi
      stft_vs_raw: acoustic
      acoustic_noise: acoustic
      acoustic_classifiers: acoustic
      stft_window: acoustic
      dtw_variants: skeleton
      dtw_weights: skeleton
    do:
      wdir: ..
      cmd: python results/publish.py study ${key}
      params: [seed, split, "${item}"]
      deps:
        - conf/study/${key}.yaml
        - conf/dataset
        - conf/method
        - conf/model
        - conf/split
        - src/gesturelab/sensors/${item}
        - src/gesturelab/core
        - src/gesturelab/data
        - src/gesturelab/evaluation
        - src/gesturelab/io
        - src/gesturelab/estimators
        - src/gesturelab/features
        - src/gesturelab/model
        - src/gesturelab/tracking/findings.py
        - src/gesturelab/tracking/points.py
      outs:
        - results/${key}.csv: {cache: false}
        - results/${key}.json: {cache: false}

  all_sensors:
    foreach: {leaderboard: "", baselines: "", unknown_gestures: "", spotting: "", few_takes: "", learning_curve: ""}
    do:
      wdir: ..
      cmd: python results/publish.py study ${key}
      params: [seed, split, wifi, acoustic, skeleton]
      deps:
        - conf/study/${key}.yaml
        - conf/dataset
        - conf/method
        - conf/model
        - conf/split
        - src/gesturelab/sensors
        - src/gesturelab/core
        - src/gesturelab/data
        - src/gesturelab/evaluation
        - src/gesturelab/io
        - src/gesturelab/estimators
        - src/gesturelab/features
        - src/gesturelab/model
        - src/gesturelab/tracking/findings.py
        - src/gesturelab/tracking/points.py
      outs:
        - results/${key}.csv: {cache: false}
        - results/${key}.json: {cache: false}

  figure:
    foreach:
      - mad_vs_mmad
      - subcarrier_rank
      - training_size
      - transceiver_spacing
      - body_offset
      - environment
      - feature_sets
      - hampel
      - gaussian
      - mmad_window
      - subspace
      - stft_vs_raw
      - acoustic_noise
      - acoustic_classifiers
      - stft_window
      - dtw_variants
      - dtw_weights
      - leaderboard
      - baselines
      - unknown_gestures
      - spotting
      - few_takes
      - learning_curve
    do:
      wdir: ..
      cmd: python results/publish.py figure ${item}
      deps:
        - conf/study/${item}.yaml
        - results/${item}.csv
        - src/gesturelab/report
      outs:
        - results/${item}.png: {cache: false}

  tables:
    wdir: ..
    cmd: python results/publish.py tables
    deps:
      - src/gesturelab/report
      - results/mad_vs_mmad.csv
      - results/mad_vs_mmad.json
      - results/subcarrier_rank.csv
      - results/subcarrier_rank.json
      - results/training_size.csv
      - results/training_size.json
      - results/transceiver_spacing.csv
      - results/transceiver_spacing.json
      - results/body_offset.csv
      - results/body_offset.json
      - results/environment.csv
      - results/environment.json
      - results/feature_sets.csv
      - results/feature_sets.json
      - results/hampel.csv
      - results/hampel.json
      - results/gaussian.csv
      - results/gaussian.json
      - results/mmad_window.csv
      - results/mmad_window.json
      - results/subspace.csv
      - results/subspace.json
      - results/stft_vs_raw.csv
      - results/stft_vs_raw.json
      - results/acoustic_noise.csv
      - results/acoustic_noise.json
      - results/acoustic_classifiers.csv
      - results/acoustic_classifiers.json
      - results/stft_window.csv
      - results/stft_window.json
      - results/dtw_variants.csv
      - results/dtw_variants.json
      - results/dtw_weights.csv
      - results/dtw_weights.json
      - results/leaderboard.csv
      - results/leaderboard.json
      - results/baselines.csv
      - results/baselines.json
      - results/unknown_gestures.csv
      - results/unknown_gestures.json
      - results/spotting.csv
      - results/spotting.json
      - results/few_takes.csv
      - results/few_takes.json
      - results/learning_curve.csv
      - results/learning_curve.json
    outs:
      - docs/results.md: {cache: false, persist: true}
      - results/README.md: {cache: false, persist: true}
