name: utd_mhad
sensor: skeleton
source: public
