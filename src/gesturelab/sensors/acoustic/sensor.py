from gesturelab.core.sensor import Sensor, deferred
from gesturelab.sensors.acoustic import recording
from gesturelab.sensors.acoustic.features import default, noise, spotting
from gesturelab.sensors.acoustic.formats import readers
from gesturelab.sensors.acoustic.inlets import INLETS
from gesturelab.sensors.acoustic.settings import Settings

SENSOR = Sensor(
    suffixes=readers.SUFFIXES,
    read=readers.read,
    stream=readers.stream,
    inlets=INLETS,
    from_array=readers.from_array,
    piece_reader=readers.piece_reader,
    window_features=spotting.window_features,
    lost_value=0,
    spotting_threshold=0.64,
    series=default.series,
    motion=default.motion,
    fingerprint=default.fingerprint,
    fingerprint_stride=default.FINGERPRINT_STRIDE,
    plot=deferred("gesturelab.sensors.acoustic.plots:plot"),
    sketch=deferred("gesturelab.sensors.acoustic.plots:sketch"),
    simulate=deferred("gesturelab.sensors.acoustic.simulator:simulate"),
    synthetic=recording.synthetic,
    settings=Settings,
    prepare=noise.prepare,
    flexible=("sample rate",),
    conversion=recording.conversion,
    convert=recording.Clip.at_rate,
)
