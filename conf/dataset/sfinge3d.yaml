name: sfinge3d
sensor: skeleton
source: public
