title: Spotting gestures in streams
grids:
  - dataset=utkinect,hn_gestures,ultra_digits split=person spotting=true
  - dataset=sfinge3d split=part spotting=true
  - dataset=sim_wifi_streams,sim_acoustic_streams split=person spotting=true
plot: events
x: [model]
