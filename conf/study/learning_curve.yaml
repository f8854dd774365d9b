title: More people, or more takes?
grids:
  - dataset=ultra_digits,utd_mhad split.people=0.25,0.5,1.0 split.takes=0.25,0.5,1.0 seed=0,1,2
plot: curve
x: [split.takes]
series: split.people
labels: {split.takes: share of the takes, split.people: share of the people}
claims:
  - {says: More people help, better: split.people=1.0 split.takes=1.0, worse: split.people=0.5 split.takes=1.0}
  - {says: More takes help, better: split.people=1.0 split.takes=1.0, worse: split.people=1.0 split.takes=0.5}
  - says: More people with fewer takes beat fewer people with more takes
    better: split.people=1.0 split.takes=0.5
    worse: split.people=0.5 split.takes=1.0
