title: The half window of MMAD
grids:
  - dataset=hn_gestures split=random model=paper wifi.interval.c=3,5,10,20,40 seed=0,1,2
plot: curve
x: [wifi.interval.c]
winner: true
