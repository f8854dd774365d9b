"""The audit's hits on planted faults, and its flags on the public sets as they are.

Run `make data` first. Usage: python benchmarks/planted_faults.py [SET ...]
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import gesturelab
from gesturelab.data.in_memory import InMemory
from gesturelab.data.index import name_of
from gesturelab.data.public import SOURCES
from gesturelab.evaluation.audit.audit import audit_dataset
from gesturelab.features.computing import clip_of

EACH = 3  # files with each kind of fault, in one planted set
SEEDS = (0, 1, 2)


def packet_loss(sensor, take, rng):
    """Of WiFi, 40% of the packets at random in every second file. Else a third in one stretch."""
    count = len(take.values)
    start = int(rng.uniform(0.15, 0.5) * count)
    is_lost = np.isin(np.arange(count), np.arange(start, start + count // 3))
    if sensor.name == "wifi":
        is_lost = rng.random(count) < 0.4 if rng.random() < 0.5 else is_lost
        kept = take.rows(~is_lost)
        return kept.stamped(kept.values, take.times[~is_lost], take.format, {})
    values = take.values.copy()
    values[is_lost] = 0 if sensor.name == "acoustic" else np.nan
    if sensor.name == "acoustic":
        return replace(take, values=values)
    return replace(take, values=values, tracked=take.tracked & ~is_lost[:, None])


def rate(sensor, take, rng):
    if sensor.name == "acoustic":
        return take.at_rate(48_000)
    slow = replace(take.rows(slice(None, None, 2)), rate_hz=take.rate / 2)
    if sensor.name == "skeleton" and take.source_hz:
        return replace(slow, source_hz=take.source_hz / 2)
    return slow


def no_motion(sensor, take, rng):
    """The stillest quarter of a second, over and over; or the tone alone; or one pose."""
    count = len(take.values)
    if sensor.name == "acoustic":
        tone = np.sin(2 * np.pi * take.tone() * np.arange(count) / take.rate)
        values = take.values.std() * (tone + 0.003 * rng.standard_normal(count))
        return replace(take, values=values.astype("f4"))
    if sensor.name == "skeleton":
        jitter = 0.005 * np.nanstd(take.values[0], axis=0).mean()
        return replace(take, values=take.joints[:1] + rng.normal(0, jitter, take.values.shape))
    length = round(take.rate / 4)
    start = int(np.argmin(np.convolve(sensor.motion(take), np.ones(12), "valid")) / 50 * take.rate)
    rows = np.resize(np.r_[np.arange(length), np.arange(length)[::-1]], count) + start
    return replace(take, values=take.values[rows.clip(max=count - 1)])


def cut_off(sensor, take, rng):
    """At the moment when half of the motion has passed."""
    passed = np.cumsum(np.nan_to_num(sensor.motion(take)) ** 2)
    middle = np.searchsorted(passed, passed[-1] / 2) / len(passed) * take.seconds
    return take.cut(0, middle) if rng.random() < 0.7 else take.cut(middle, take.seconds)


def clipped(sensor, take, rng):
    gain = 1 / np.quantile(np.abs(take.values), rng.uniform(0.6, 0.9))
    return replace(take, values=(gain * take.values).clip(-1, 1).astype("f4"))


def outlier(sensor, take, rng):
    """The antennas in another order; a mirror image; a twentieth of the volume."""
    if sensor.name == "wifi":
        return replace(take, values=np.roll(take.values, rng.integers(1, 3), axis=2))
    factor = 0.05 if sensor.name == "acoustic" else np.array([-1, 1, 1], "f4")
    return replace(take, values=take.values * factor)


def copy(sensor, take, rng):
    """With noise of a thousandth of its change from row to row."""
    scale = 1e-3 * np.nanmean(np.abs(np.diff(take.values, axis=0)))
    return replace(take, values=take.values + rng.normal(0, scale, take.values.shape).astype("f4"))


def planted(dataset, sensor, seed):
    """The set with some faults, and the kind of each by its file's name."""
    rng, rows = np.random.default_rng(seed), [dict(row) for row in dataset.rows]
    items = [dataset.source(row) for row in rows]
    plants = [packet_loss, rate, no_motion, cut_off, outlier, copy, "label", "unreadable"]
    plants += [clipped] if sensor.name == "acoustic" else []
    labels, kinds = sorted({row["label"] for row in rows}), {}
    for i, plant in zip(rng.permutation(len(rows)), EACH * plants, strict=False):
        take = clip_of(sensor.load(items[i], dataset.description), rows[i])
        if plant is copy:
            rows.append(
                rows[i] | {"file": f"a later copy of {name_of(rows[i])}", "recording": f"copy {i}"}
            )
            items.append(None)
            i = len(rows) - 1
        rows[i] |= {"start_s": "", "end_s": ""}
        if plant == "label":
            rows[i]["label"] = rng.choice([one for one in labels if one != rows[i]["label"]]).item()
            rows[i]["recording"], items[i] = f"relabelled {i}", take
        else:
            items[i] = Path(__file__) if plant == "unreadable" else plant(sensor, take, rng)
        kinds[i] = getattr(plant, "__name__", plant)
    places = {}  # the ranges of one file stay those of one item
    for i, (row, item) in enumerate(zip(rows, items, strict=True)):
        row["bundle_item"] = str(i if i in kinds else places.setdefault(item, i))
    faulty = InMemory(dataset.name, dataset.root, rows, dataset.description, items=items)
    return faulty, {name_of(rows[i]): kind for i, kind in kinds.items()}


def measure(name):
    experiment = gesturelab.read_experiment(f"dataset={name}")
    dataset, recipe = experiment.open_dataset(), experiment.recipe
    start = time.perf_counter()
    gesturelab.evaluate(dataset, recipe, experiment.config.split)
    middle = time.perf_counter()
    findings = audit_dataset(dataset, recipe)
    ratio = (time.perf_counter() - middle) / (middle - start)
    flagged = {one.file for one in findings if one.file}
    others = {one.file for one in findings if one.file and one.kind != "copy"}

    count, found, named = Counter(), Counter(), 0
    for seed in SEEDS:
        faulty, kinds = planted(dataset, recipe.sensor, seed)
        hits = {(one.file, one.kind) for one in audit_dataset(faulty, recipe, experiment.cache)}
        count.update(kinds.values())
        found.update(kinds[file] for file in kinds.keys() & {file for file, _ in hits})
        named += len(hits & kinds.items())
    missed = ", ".join(f"{number} `{kind}`" for kind, number in (count - found).items())
    cells = [
        f"`{name}`",
        f"{found.total() / count.total():.0%} of {count.total()}",
        f"{named / count.total():.0%}",
        missed or "none",
        f"{len(others) / len(dataset.rows):.1%}",
        len(flagged - others),
        f"{ratio:.2f}×",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    print(
        "| Set | Found | As their kind | Missed | Flagged as it is | Copies | Time over a run's |"
    )
    print("|---|---|---|---|---|---|---|")
    for name in sys.argv[1:] or SOURCES:
        measure(name)
