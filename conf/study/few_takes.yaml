title: A live control from a few cut takes
grids:
  - dataset=sfinge3d spotting=true split.by=batch split.train=takes split.test=first_40,last_32 split.train_size=40 split.gestures=[1,6,9,11],[2,7,10,12],[3,5,8,13]
  - dataset=utkinect spotting=true split.by=person split.train=[1,2,3,4,5] split.gestures=[sitDown,throw,waveHands],[standUp,push,clapHands],[pickUp,pull,waveHands]
  - dataset=hn_gestures spotting=true split=time split.test_fraction=0.75 dataset.where.person=kq,mj,zh,zj split.gestures=[1,2,3],[4,5,6]
  - dataset=ultra_digits spotting=true split=time split.test_fraction=0.5 dataset.where.person=p2,p3,p4,p5,p6 split.gestures=[0,1,2],[3,4,5],[6,7,8]
plot: events
x: [model]
