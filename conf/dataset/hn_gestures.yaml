name: hn_gestures
sensor: wifi
source: public
