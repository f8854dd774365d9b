name: wiar_distance
sensor: wifi
source: public
