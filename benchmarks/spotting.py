"""`spot` on real recordings of a person whom the model has not seen. Needs `make data`.

utkinect's streams are uncut, and an event must overlap its label by half (intersection over union).
WiFi and sound takes are joined in a random order, and an event's middle must lie in its take.
Stillness is each take's rest before the gesture, played forward and backward for a minute.
"""

import sys
import time
from dataclasses import replace
from functools import reduce

import numpy as np

import gesturelab
from gesturelab.acoustic.noise import stillness
from gesturelab.spotting.streams import pieces_of, spot_pieces
from gesturelab.spotting.watch import motion, overlap_share

rng = np.random.default_rng(0)


def streams(name, dataset, rows):
    """Recordings, each with its true (start, end, label) ranges."""
    if name == "utkinect":
        for file in sorted({row["file"] for row in rows}):
            truth = [
                (float(r["start_s"]), float(r["end_s"]), r["label"])
                for r in rows
                if r["file"] == file
            ]
            yield gesturelab.read(dataset.root / file), truth
        return
    chosen = [rows[i] for i in rng.permutation(len(rows))[:40]]
    takes = [evenly(gesturelab.read(dataset.root / row["file"])) for row in chosen]
    if name == "ultra_digits":  # its clips are cut close to the gesture, so add a second of rest
        takes = [replace(take, values=np.r_[take.values, rest_of(take, 1)]) for take in takes]
    ends = np.cumsum([take.seconds for take in takes])
    truth = [
        (end - t.seconds, end, row["label"])
        for end, t, row in zip(ends, takes, chosen, strict=True)
    ]
    yield reduce(lambda a, b: a.followed_by(b), takes), truth


def evenly(take):
    """Takes have clocks of their own, so packets are joined at the nominal rate."""
    return replace(take, stamps=None, rate_hz=100.0) if hasattr(take, "stamps") else take


def rest_of(clip, seconds):
    turn = 2 * np.pi * clip.tone() / clip.rate
    return stillness(clip.values[-2205:], round(seconds * clip.rate), turn, rng).astype("f4")


def still_minute(model, recording):
    """The quietest 0.6 s of a recording, over and over. A tone cannot run backward, and is made."""
    if hasattr(recording, "tone"):
        return replace(recording, values=rest_of(recording, 60))
    level = np.nan_to_num(motion(model.recipe, recording), nan=1e9)
    width = round(0.6 * len(level) / recording.seconds)
    start = np.convolve(level, np.ones(width), "valid").argmin() * recording.seconds / len(level)
    rest = recording.cut(start, start + 0.6)
    back = {k: getattr(rest, k)[::-1] for k in ("values", "tracked") if hasattr(rest, k)}
    return reduce(lambda a, b: a.followed_by(b), [rest, replace(rest, **back)] * 50)


def timed_events(model, recording):
    """Each event, with the stream's time when it was reported."""
    now = 0.0

    def pieces():
        nonlocal now
        for piece in pieces_of(recording):
            now += len(piece.values) / recording.rate
            yield piece

    return [(event, now) for event in spot_pieces(model, pieces())]


def measure(name):
    experiment = gesturelab.read_experiment(f"dataset={name}", "split.max_folds=3")
    dataset = experiment.open_dataset()
    people = sorted({row["person"] for row in dataset.rows})
    hits, found, true, delays, alarms, seconds, spent = 0, 0, 0, [], [], 0.0, 0.0
    for person in people:
        others = dataset.where({"person": [one for one in people if one != person]})
        model = gesturelab.evaluate(
            others, experiment.recipe, experiment.config.split, experiment.cache
        ).recognizer
        rows = dataset.where({"person": person}).rows
        for recording, truth in streams(name, dataset, rows):
            start = time.perf_counter()
            events = timed_events(model, recording)
            seconds, spent = seconds + recording.seconds, spent + time.perf_counter() - start
            found, true = found + len(events), true + len(truth)
            for event, reported in events:
                for one in truth:
                    inside = one[0] <= (event.start + event.end) / 2 <= one[1]
                    if one[2] == event.label and (
                        overlap_share(event, one) >= 0.5 if name == "utkinect" else inside
                    ):
                        hits += 1
                        delays.append(reported - (one[1] if name == "utkinect" else event.end))
                        truth.remove(one)
                        break
        still = still_minute(model, evenly(gesturelab.read(dataset.root / rows[0]["file"])))
        alarms.append(len(timed_events(model, still)) * 60 / still.seconds)
    print(
        f"{name}: F1 {2 * hits / (found + true):.3f} "
        f"({hits} right of {found} found and {true} true); "
        f"reported after {np.median(delays):.2f} s (median), {np.mean(np.array(delays) <= 1):.0%} "
        f"within 1 s; {np.mean(alarms):.1f} false alarms a minute; "
        f"{seconds / spent:.0f}x real time"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("utkinect", "hn_gestures", "ultra_digits"):
        measure(name)
