title: Telling unlearnt gestures from learnt ones
grids:
  - dataset=hn_gestures,ultra_digits,utd_mhad split=person model=default split.unknown=0.33 seed=0,1,2
x: [model]
also: [unknown_auroc]
labels: {unknown_auroc: AUROC of unknown}
