"""Mutated and cut files give a recording or an InputError: no crash, hang or huge allocation."""

import io
import json
import tracemalloc
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
import soundfile
from captures import atheros, esp32_rows, intel, nexmon, random_csi
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from gesturelab import InputError, open_folder
from gesturelab.core.description import FileDescription
from gesturelab.sensors import get_sensor
from gesturelab.sensors.skeleton import simulator


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


JOINTS = (
    simulator.perform(simulator.GESTURES["jab_right"], np.linspace(0, 1, 12))
    + np.array([0, 0, 2.5])
).round(2)
AMPLITUDES = np.abs(random_csi(40, 30))
SOUND = np.sin(np.arange(6000) * 2.7) / 2
VALID = {
    "intel.dat": ("wifi", intel(random_csi(8, 30, 3, 1))),
    "atheros.dat": ("wifi", atheros(random_csi(8, 56, 2, 1))),
    "nexmon.pcap": ("wifi", nexmon(random_csi(8, 64))),
    "floats.pcap": ("wifi", nexmon(random_csi(8, 64), chip=0x6A)),
    "esp32.csv": ("wifi", "\n".join(esp32_rows(random_csi(8, 64))).encode()),
    "a.npy": ("wifi", written(lambda f: np.save(f, AMPLITUDES))),
    "a.mat": ("wifi", written(lambda f: savemat(f, {"note": "x", "a": AMPLITUDES}))),
    "packed.mat": ("skeleton", written(lambda f: savemat(f, {"a": JOINTS}, do_compression=True))),
    "a.json": ("skeleton", json.dumps({"skeletons": JOINTS.tolist()}).encode()),
    "a.txt": (
        "skeleton",
        written(lambda f: np.savetxt(f, np.c_[range(12), JOINTS.reshape(12, -1)], "%g")),
    ),
    "a.wav": ("acoustic", written(lambda f: soundfile.write(f, SOUND, 44_100, format="WAV"))),
    "a.flac": ("acoustic", written(lambda f: soundfile.write(f, SOUND, 44_100, format="FLAC"))),
    "manifest.csv": (None, b'file,label,start_s\na.dat,push,0.5\n"b.dat",pull,1\n'),
}
AT_30_HZ = FileDescription(rate_hz=30)
PLACES = st.integers(0, 300) | st.integers(0, 10_000)  # headers matter most


def loaded(name, data, folder):
    """The values of a recording, or the rows of a manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)
    if sensor := VALID[name][0]:
        return get_sensor(sensor).load(folder / name, AT_30_HZ).values
    return open_folder(folder, "wifi").rows


@pytest.mark.parametrize("name", VALID)
def test_the_undamaged_file_is_read_whole(name, tmp_path):
    assert len(loaded(name, VALID[name][1], tmp_path)) in (
        2,
        8,
        len(JOINTS),
        len(AMPLITUDES),
        len(SOUND),
    )


@pytest.mark.parametrize("name", VALID)
@settings(max_examples=60)
@given(
    st.lists(st.tuples(PLACES, st.binary(min_size=1, max_size=4)), max_size=6), st.none() | PLACES
)
def test_a_damaged_file(name, scratch, changes, length):
    sensor, data = VALID[name][0], bytearray(VALID[name][1])
    for place, patch in changes:
        data[place % len(data) : place % len(data) + len(patch)] = patch
    tracemalloc.start()
    try:
        with suppress(InputError):
            found = loaded(name, data[:length], scratch / "damaged" / name)
            assert len(found) > 0
            if sensor:  # a skeleton's damaged row is a lost frame
                assert np.where(np.isnan(found), sensor == "skeleton", np.isfinite(found)).all()
        with suppress(InputError):
            if sensor:
                list(islice(get_sensor(sensor).stream(io.BytesIO(data[:length]), AT_30_HZ), 50))
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
