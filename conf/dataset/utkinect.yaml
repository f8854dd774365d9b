name: utkinect
sensor: skeleton
source: public
