name: nw_ucla
sensor: skeleton
source: public
