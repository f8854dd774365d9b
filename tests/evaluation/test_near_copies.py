"""Copies of a take never stand on both sides of a split, and separate takes stay separate."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import recipe, split

import gesturelab
from gesturelab import InputError
from gesturelab.core.timeline import sample_at, stretched
from gesturelab.features.copies import copy_pairs, families_of
from gesturelab.features.info import RecordingInfo, surveyed
from gesturelab.sensors.skeleton.features.normalisation import turned

rng = np.random.default_rng(0)


def noisy(recording):
    values = recording.values
    size = 0.002 if values.ndim == 3 else 0.01 * np.abs(values).mean()
    return replace(
        recording, values=(values + rng.normal(0, size, values.shape)).astype(values.dtype)
    )


def late_window(recording):
    return recording.rows(slice(len(recording.values) // 3, None))


def families(sensor, recordings):
    info = [
        RecordingInfo.of(surveyed(recipe(sensor).extractors().use, False, one))
        for one in recordings
    ]
    return families_of(len(info), copy_pairs(info, ["same"] * len(info))).tolist()


@pytest.mark.parametrize("sensor", ["wifi", "acoustic", "skeleton"])
@pytest.mark.parametrize("change", [noisy, late_window])
def test_copies_are_found_among_simulated_takes(sensor, change, simulated):
    dataset = simulated(sensor)
    rows = [row for row in dataset.rows if row.get("view", "1") == "1"][-12:]
    takes = [gesturelab.read(dataset.root / row["file"]) for row in rows]
    assert families(sensor, takes + [change(one) for one in takes]) == [*range(12)] * 2


def windows(view):
    third = len(view.values) // 3
    return [view.rows(slice(start, start + 2 * third)) for start in (0, third // 2, third)]


def cropped(values):
    start = rng.uniform(0, 0.1) * len(values)
    return sample_at(values, np.linspace(start, start + 0.9 * len(values) - 1, len(values)))


def at_another_speed(values):
    changed = stretched(values, round(len(values) * rng.choice([0.9, 1.1])))
    return changed + rng.normal(0, 0.003, changed.shape)


def warped(values):
    even = np.linspace(0, 1, len(values))
    return sample_at(
        values, (len(values) - 1) * (even + rng.uniform(-0.1, 0.1) * np.sin(np.pi * even))
    )


def shifted(values):
    noise = rng.normal(size=values.shape) + 1j * rng.normal(size=values.shape)
    return np.roll(values, rng.integers(5, 30), 0) + 0.05 * np.abs(values).mean() * noise


def and_two(change):
    return lambda values: [values, change(values), change(values)]


def half_overlapping(width):
    return lambda values: [values[at : at + width] for at in range(0, 3 * width // 2, width // 2)]


COPIES = {
    "crops": ("skeleton", and_two(cropped)),
    "speeds": ("skeleton", and_two(at_another_speed)),
    "warps": ("skeleton", and_two(warped)),
    "every second frame": ("skeleton", lambda values: [values, values[::2], values[1::2]]),
    "mirror images": ("skeleton", lambda values: [values, 1.1 * turned(values, 0.4) * [-1, 1, 1]]),
    "windows of 10": ("skeleton", half_overlapping(10)),
    "windows of 20": ("skeleton", half_overlapping(20)),
    "shifts": ("wifi", and_two(shifted)),
    "swapped antennas": ("wifi", lambda values: [values, values[:, :, [1, 2, 0]]]),
}


@pytest.mark.parametrize("kind", COPIES)
def test_copies_of_real_takes_with_random_labels_stay_at_chance(kind, public, tmp_path):
    sensor, copies = COPIES[kind]
    dataset = public({"skeleton": "utd_mhad", "wifi": "hn_gestures"}[sensor])
    numbers = iter(rng.permutation(1000))  # no name shows which files belong together
    for take, row in enumerate(rng.choice(dataset.rows, 60, replace=False)):
        (folder := tmp_path / "abcd"[take % 4]).mkdir(exist_ok=True)
        values = gesturelab.read(dataset.root / row["file"]).values
        for copy in copies(values[..., :1] if sensor == "wifi" else values):
            np.save(folder / f"{next(numbers)}.npy", copy)
    own = gesturelab.open_folder(tmp_path, sensor, 100 if sensor == "wifi" else 30)
    metrics = gesturelab.evaluate(own, recipe(sensor), split(), refit=False).metrics
    assert metrics["accuracy"] <= 0.25 + 0.05


def test_one_persons_true_repeats_still_score_well(public, tmp_path):
    dataset = public("hn_gestures")
    own = replace(dataset, rows=[row for row in dataset.rows if row["person"] == "kq"][::3])
    clusters, random = (
        gesturelab.evaluate(own, recipe("wifi"), split(by=by), refit=False).metrics["accuracy"]
        for by in ("clusters", "random")
    )
    assert clusters >= random - 0.05


def test_one_long_take_of_each_gesture_cannot_be_tested(simulated, tmp_path):
    for label in ("jab_left", "reload"):
        (tmp_path / label).mkdir()
        view = gesturelab.read(simulated("skeleton").root / f"p1_{label}_1_v1.npy")
        for number, window in enumerate(windows(view)):
            np.save(tmp_path / label / f"{number}.npy", window.values)
    with pytest.raises(InputError, match="6 recordings are copies of 2 takes"):
        gesturelab.evaluate(
            gesturelab.open_folder(tmp_path, "skeleton"), recipe("skeleton"), split()
        )
