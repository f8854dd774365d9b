# @package _global_
# Continuous streams of a minute, in which people also fidget and walk past.
dataset: {name: sim_acoustic_streams, sensor: acoustic, source: simulated, background: nothing}
acoustic:
  simulator: {people: 4, streams: 6}
