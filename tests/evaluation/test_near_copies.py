"""Copies of a take never stand on both sides of a split, and separate takes stay separate."""

from dataclasses import replace

import numpy as np
import pytest
from gesturelab.data.fingerprints import fingerprint
from gesturelab.data.near_copies import find_families
from helpers import recipe, split

import gesturelab
from gesturelab import InputError
from gesturelab.core.timeline import stretched
from gesturelab.sensors import get_sensor
from gesturelab.sensors.skeleton.normalisation import turned

rng = np.random.default_rng(0)


def noisy(recording):
    values = recording.values
    size = 0.002 if values.ndim == 3 else 0.01 * np.abs(values).mean()
    return replace(
        recording, values=(values + rng.normal(0, size, values.shape)).astype(values.dtype)
    )


def late_window(recording):
    return recording.rows(slice(len(recording.values) // 3, None))


def slower(view):
    length = round(1.15 * len(view.values))
    return replace(view, values=stretched(view.values, length), tracked=np.ones((length, 20), bool))


def turned_and_mirrored(view):
    return replace(view, values=1.1 * turned(view.values, 0.4) * [-1, 1, 1])


def families_of(sensor, recordings):
    sensor, stride = get_sensor(sensor), get_sensor(sensor).fingerprint_stride
    prints = [fingerprint(sensor.fingerprint(one), stride) for one in recordings]
    return find_families(prints, list(range(len(prints))), stride)


@pytest.mark.parametrize(
    ("sensor", "change"),
    [
        (sensor, change)
        for sensor in ("wifi", "acoustic", "skeleton")
        for change in (noisy, late_window)
    ]
    + [("skeleton", slower), ("skeleton", turned_and_mirrored)],
)
def test_copies_are_found_among_simulated_takes(sensor, change, simulated):
    dataset = simulated(sensor)
    rows = [row for row in dataset.rows if row.get("view", "1") == "1"][-12:]
    takes = [gesturelab.read(dataset.root / row["file"]) for row in rows]
    assert families_of(sensor, takes + [change(one) for one in takes]).tolist() == [*range(12)] * 2


def test_takes_that_a_machine_made_alike_are_no_copies():
    wave = np.sin(np.linspace(0, 6, 100))[:, None]
    prints = [fingerprint(wave + rng.normal(0, 0.05, (100, 2)), 1) for _ in range(20)]
    assert len(set(find_families(prints, list(range(20)), 1))) == 20


def windows(view):
    third = len(view.values) // 3
    return [view.rows(slice(start, start + 2 * third)) for start in (0, third // 2, third)]


@pytest.mark.parametrize("how", ["random", "time"])
@pytest.mark.parametrize("copies", [lambda view: [view, noisy(view), noisy(view)], windows])
def test_real_skeletons_with_random_labels_stay_at_chance(copies, how, public, tmp_path):
    dataset = public("utd_mhad")
    for take, row in enumerate(dataset.rows[::7]):
        (folder := tmp_path / "abcd"[rng.integers(4)]).mkdir(exist_ok=True)
        for number, copy in enumerate(copies(gesturelab.read(dataset.root / row["file"]))):
            np.save(folder / f"{1000 * number + take}.npy", copy.values)
    own = gesturelab.open_folder(tmp_path, "skeleton")
    metrics = gesturelab.evaluate(own, recipe("skeleton"), split(by=how), refit=False).metrics
    assert metrics["accuracy"] < 0.45 and len(metrics["near_copies"]) == 123
    assert any("kept on one side" in note for note in metrics["notes"])


def test_one_long_take_of_each_gesture_cannot_be_tested(simulated, tmp_path):
    for label in ("jab_left", "reload"):
        (tmp_path / label).mkdir()
        view = gesturelab.read(simulated("skeleton").root / f"p1_{label}_1_v1.npy")
        for number, window in enumerate(windows(view)):
            np.save(tmp_path / label / f"{number}.npy", window.values)
    with pytest.raises(InputError, match="6 recordings are near-copies of 2 takes"):
        gesturelab.evaluate(
            gesturelab.open_folder(tmp_path, "skeleton"), recipe("skeleton"), split()
        )
