name: shrec17
sensor: skeleton
source: public
