"""Files in the layouts that other tools write, against the results in their expected.json."""

import json
import re

import numpy as np
import pytest
from helpers import MIRROR

import gesturelab
from gesturelab import InputError

INPUTS = MIRROR / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text()) if INPUTS.is_dir() else {}
TRACKERS = json.loads((INPUTS / "trackers/expected.json").read_text()) if EXPECTED else {}
PLAIN_TABLES = ("filtered_amplitudes.csv", "npy_named_csv.csv", "pandas_dropped_columns.csv")
REFUSED = {
    "nexmon_2018_header.pcap": r"header has a length .* another firmware",
    "phone_memo.m4a": r"^[^;]*M4A[^;]*convert to WAV[^;]*$",
}


def observed(recording, key):
    values = recording.values
    if key.startswith("values["):
        value = values[tuple(map(int, re.findall(r"\d+", key)))]
        return [value.real, value.imag] if np.iscomplexobj(value) else value.tolist()
    return {
        "shape": lambda: list(values.shape),
        "rate_hz": lambda: recording.rate_hz,
        "real": lambda: not np.iscomplexobj(values),
        "joints": lambda: values.shape[1],
        "last_time_s": lambda: recording.times[-1],
        "skipped_packets": lambda: sum(recording.skipped.values()),
        "untracked_frames": lambda: recording.skipped["untracked frames"],
        "untracked_joints": lambda: np.flatnonzero(~recording.tracked.any(axis=0)).tolist(),
        "ratio_of_second_to_first_antenna": lambda: np.abs(
            values[:, :, 1] / values[:, :, 0]
        ).mean(),
    }.get(key, lambda: None)()


@pytest.mark.parametrize("name", EXPECTED)
def test_the_right_result(name, trained):
    right = EXPECTED[name]["right"]
    if name in REFUSED:
        with pytest.raises(InputError, match=REFUSED[name]):
            gesturelab.read(INPUTS / name)
        return
    recording = gesturelab.read(INPUTS / name, "wifi" if name in PLAIN_TABLES else None)
    assert type(recording).__module__.endswith(f".{EXPECTED[name]['sensor']}.recording")
    for key, value in right.items():
        if key.endswith("_between"):
            assert value[0] <= getattr(recording, key.removesuffix("_between")) <= value[1]
        elif (found := observed(recording, key)) is not None:
            assert found == pytest.approx(value, rel=0.02), key
    if "zero_subcarrier" in right:
        assert not recording.values[:, right["zero_subcarrier"]].any()
    if name == "openpose_body25.npy":
        assert (recording.skeleton.name, recording.dimensions) == ("openpose_body25", 2)
    if name == "wav_tone_stops.wav":
        with pytest.raises(InputError, match=r"the tone stops at about 0\.3 s"):
            trained("acoustic").recognizer.predict(recording)


@pytest.mark.parametrize("name", TRACKERS)
def test_what_trackers_and_cards_write(name):
    right, path = TRACKERS[name], INPUTS / "trackers" / name
    if "refused" in right:
        with pytest.raises(InputError, match=right["refused"]):
            gesturelab.read(path, **right["keys"])
        return
    values = gesturelab.read(path, **right["keys"]).values
    assert len(values) == right["frames"]
    if "subcarriers" in right:
        assert values.shape[1] == right["subcarriers"]
        assert abs(values[-1, 10].item()) == pytest.approx(right["amplitude_10"], abs=0.05)
        return
    x = values[..., 0]
    assert values.shape[1] in right["joints"]
    share = (np.nanmin(x[-1]) - np.nanmin(x)) / (np.nanmax(x) - np.nanmin(x))
    assert share == pytest.approx(right["x"], abs=0.002)
    assert not (right.get("flat") and values[..., 2].any())


@pytest.mark.skipif(not TRACKERS, reason="needs the sample inputs in GESTURELAB_MIRROR")
def test_a_model_of_0_2_keeps_the_layout_that_it_learnt():
    view = gesturelab.read(INPUTS / "trackers/pose_132.npy", readers="0.2")
    assert (view.skeleton.name, view.hands) == ("shrec17", 2)
