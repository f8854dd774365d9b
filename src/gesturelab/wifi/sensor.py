from functools import partial

from gesturelab.base.sensor import Method, Sensor
from gesturelab.wifi import default, paper, plots, readers, simulator
from gesturelab.wifi.settings import Settings

SENSOR = Sensor(
    name="wifi",
    settings=Settings,
    suffixes=readers.SUFFIXES,
    read=readers.read,
    stream=readers.stream,
    methods={
        "default": Method(default.extract, (), default.build, ("kernels",)),
        **{
            name: Method(
                paper.extract,
                ("hampel", "gaussian", "interval"),
                partial(paper.build, name),
                ("subcarrier", "features", "subspace"),
            )
            for name in paper.CLASSIFIERS
        },
    },
    simulate=simulator.simulate,
    plot=plots.plot,
    motion=default.motion,
    diagnose=paper.diagnose,
)
