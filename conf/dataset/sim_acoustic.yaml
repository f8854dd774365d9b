name: sim_acoustic
sensor: acoustic
source: simulated
