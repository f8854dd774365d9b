from functools import partial

from gesturelab.base.sensor import Method, Sensor
from gesturelab.skeleton import default, paper, plots, readers, simulator
from gesturelab.skeleton.settings import Settings

_DTW = {"paper": paper.WeightedDTW, "weighted_dtw": paper.WeightedDTW, "tslearn": paper.PlainDTW}

SENSOR = Sensor(
    name="skeleton",
    settings=Settings,
    suffixes=readers.SUFFIXES,
    read=readers.read,
    stream=readers.stream,
    methods={
        "default": Method(default.extract, (), default.build, ("kernels",), default.build_spotter),
        **{
            name: Method(
                paper.extract, ("front",), partial(paper.build, kind), ("swap_below", "dtw")
            )
            for name, kind in _DTW.items()
        },
    },
    simulate=simulator.simulate,
    plot=plots.plot,
    motion=default.motion,
    continuous=True,
)
