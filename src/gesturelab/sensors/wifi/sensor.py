from gesturelab.core.sensor import Sensor, deferred
from gesturelab.sensors.wifi import conversion, recording
from gesturelab.sensors.wifi.features import default, spotting
from gesturelab.sensors.wifi.formats import readers
from gesturelab.sensors.wifi.inlets import INLETS
from gesturelab.sensors.wifi.settings import Settings

SENSOR = Sensor(
    suffixes=readers.SUFFIXES,
    read=readers.read,
    stream=readers.stream,
    inlets=INLETS,
    from_array=readers.from_array,
    piece_reader=readers.piece_reader,
    is_one_frame=recording.is_one_frame,
    window_features=spotting.window_features,
    spotting_threshold=0.78,
    series=default.series,
    motion=default.motion,
    distinct_views=True,
    fingerprint=default.fingerprint,
    plot=deferred("gesturelab.sensors.wifi.plots:plot"),
    sketch=deferred("gesturelab.sensors.wifi.plots:sketch"),
    simulate=deferred("gesturelab.sensors.wifi.simulator:simulate"),
    synthetic=recording.synthetic,
    settings=Settings,
    flexible=conversion.FLEXIBLE,
    conversion=conversion.conversion,
    convert=conversion.convert,
    diagnose=deferred("gesturelab.sensors.wifi.paper.pipeline:diagnose"),
)
