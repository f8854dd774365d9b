name: sim_wifi
sensor: wifi
source: simulated
