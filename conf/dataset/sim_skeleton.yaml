name: sim_skeleton
sensor: skeleton
source: simulated
