from gesturelab.core.sensor import Sensor, deferred
from gesturelab.sensors.skeleton import recording
from gesturelab.sensors.skeleton.features import default, spotting
from gesturelab.sensors.skeleton.formats import arrangement, frame_files, readers
from gesturelab.sensors.skeleton.inlets import INLETS
from gesturelab.sensors.skeleton.settings import Settings
from gesturelab.sensors.skeleton.synthetic import synthetic

SENSOR = Sensor(
    suffixes=readers.SUFFIXES,
    read=readers.read,
    stream=readers.stream,
    inlets=INLETS,
    from_array=readers.from_array,
    optional_values=arrangement.HAND_VALUES,
    piece_reader=readers.piece_reader,
    is_one_frame=recording.is_one_frame,
    has_fixed_scale=True,
    has_one_unit=True,
    window_features=spotting.window_features,
    settle=readers.settle,
    is_frame=frame_files.is_frame,
    series=default.series,
    motion=default.motion,
    continuous=True,
    check=readers.check,
    fingerprint=default.fingerprint,
    plot=deferred("gesturelab.sensors.skeleton.plots:plot"),
    sketch=deferred("gesturelab.sensors.skeleton.plots:sketch"),
    simulate=deferred("gesturelab.sensors.skeleton.simulator:simulate"),
    synthetic=synthetic,
    settings=Settings,
    flexible=("hands",),
    conversion=recording.conversion,
    convert=recording.convert,
)
