from functools import partial

from gesturelab.acoustic import default, paper, plots, readers, simulator
from gesturelab.acoustic.settings import Settings
from gesturelab.base.sensor import Method, Sensor

_HEARD = ("tone_hz", "noise", "pad_s")

SENSOR = Sensor(
    name="acoustic",
    settings=Settings,
    suffixes=readers.SUFFIXES,
    read=readers.read,
    stream=readers.stream,
    methods={
        "default": Method(default.extract, _HEARD, default.build, ("kernels",)),
        "raw_cnn": Method(
            paper.extract_waveform, _HEARD, partial(paper.build, "raw_cnn"), ("network",)
        ),
        **{
            name: Method(paper.extract, (*_HEARD, "stft"), partial(paper.build, name), ("network",))
            for name in ("paper", *paper.CLASSICAL)
        },
    },
    simulate=simulator.simulate,
    plot=plots.plot,
    motion=default.motion,
)
