from gesturelab.core.sensor import Sensor
from gesturelab.sensors.wifi import conversion, default, paper, plots, readers, recording, simulator
from gesturelab.sensors.wifi.settings import Settings

SENSOR = Sensor(
    suffixes=readers.SUFFIXES,
    read=readers.read,
    stream=readers.stream,
    from_array=readers.from_array,
    series=default.series,
    motion=default.motion,
    distinct_views=True,
    fingerprint=default.fingerprint,
    plot=plots.plot,
    sketch=plots.sketch,
    simulate=simulator.simulate,
    synthetic=recording.synthetic,
    settings=Settings,
    flexible=conversion.FLEXIBLE,
    conversion=conversion.conversion,
    convert=conversion.convert,
    diagnose=paper.diagnose,
)
