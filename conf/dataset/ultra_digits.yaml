name: ultra_digits
sensor: acoustic
source: public
