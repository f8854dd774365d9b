name: sim_channels
sensor: channels
source: simulated
