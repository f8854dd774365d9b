# @package _global_
# Continuous streams of a minute, in which people also fidget and walk past.
dataset: {name: sim_wifi_streams, sensor: wifi, source: simulated, background: nothing}
wifi:
  simulator: {people: 4, streams: 6}
