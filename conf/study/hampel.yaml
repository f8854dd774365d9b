title: The Hampel identifier's half window and threshold
grids:
  - dataset=hn_gestures split=random model=paper wifi.hampel.h=2,5,10 wifi.hampel.n=1,3,5 seed=0,1,2
plot: heatmap
x: [wifi.hampel.h]
series: wifi.hampel.n
winner: true
