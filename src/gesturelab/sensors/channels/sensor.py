from gesturelab.core.sensor import Inlet, Sensor
from gesturelab.io import number_lines
from gesturelab.sensors.channels import features, formats, recording, simulator, spotting

SENSOR = Sensor(
    suffixes=formats.SUFFIXES,
    read=formats.read,
    stream=formats.stream,
    inlets={"lines": Inlet(formats.of_lines, number_lines.recognises)},
    from_array=formats.from_array,
    piece_reader=formats.piece_reader,
    series=features.series,
    motion=features.motion,
    continuous=True,
    window_features=spotting.window_features,
    has_fixed_scale=True,
    spotting_threshold=0.82,
    simulate=simulator.simulate,
    synthetic=recording.synthetic,
    settings=simulator.Settings,
)
