"""Scores a model on every real set of a sensor, and on disturbed copies of the test recordings.

The keys are those of `gesturelab run`. Accept a change only if it helps on the mean, and harms no
set by much. Run `make data` first. The further sets are used if they are in build/further/.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import gesturelab
from gesturelab.core.timeline import stretched
from gesturelab.evaluation.splits import make_folds
from gesturelab.features.extraction import extract
from gesturelab.features.extractor import Extractors
from gesturelab.features.requests import Wanted
from gesturelab.model.estimating import assess
from gesturelab.model.fitting import fit, training_set

FURTHER = Path("build/further")
ACCURACY = "Accuracy, %"


def further(name, sensor, *keys):
    path = FURTHER / name
    opened = ["dataset=folder", f"dataset.sensor={sensor}", f"dataset.path={path}", *keys]
    return opened if path.exists() else None


SETS = {
    "wifi": {
        "hn_gestures": ["dataset=hn_gestures"],
        "wiar_distance": ["dataset=wiar_distance", "split.by=distance"],
        "ESP-Fi": further(
            "esp_fi.npz", "wifi", "dataset.axes=[recording,time,subcarrier]", "dataset.rate_hz=50"
        ),
        "WiBaSL": further(
            "WiBaSL", "wifi", "dataset.pattern=volunteer_{person:[0-9]}_{label}_{take:[0-9]+}"
        ),
    },
    "acoustic": {"ultra_digits": ["dataset=ultra_digits"]},
    "skeleton": {
        "shrec17": ["dataset=shrec17", "split=part"],
        "shrec17_28": ["dataset=shrec17", "split=part", "dataset.columns.label=label28"],
        "sfinge3d": ["dataset=sfinge3d"],
        "EgoGestAR": further("EgoGestAR", "skeleton", "split=random"),
        "nw_ucla": ["dataset=nw_ucla"],
        "utd_mhad": ["dataset=utd_mhad"],
        "utkinect": ["dataset=utkinect"],
    },
}


def generator(take):
    return np.random.default_rng(int(take.digest, 16))


def half_the_packets(capture):
    return replace(capture.rows(slice(None, None, 2)), rate_hz=capture.rate / 2)


def lost_packets(capture):
    kept = generator(capture).random(len(capture.values)) > 0.3
    return replace(capture.rows(kept), stamps=capture.times[kept])


def noisy_capture(capture):
    return gesturelab.jitter(capture, scale=0.1)


def cut_closely(capture):
    """As `spot` cuts it: without some of the stillness."""
    return capture.cut(0.1 * capture.seconds, 0.95 * capture.seconds)


def around_the_tone(clip):
    """The spectrum, and each frequency's distance from the tone."""
    shifts = np.fft.rfftfreq(len(clip.values), 1 / clip.rate) - clip.tone()
    return np.fft.rfft(clip.values), shifts


def as_clip(clip, spectrum, samples):
    return replace(clip, values=np.fft.irfft(spectrum, samples).astype("f4"))


def another_room(clip):
    """Thirty reflections within 60 ms, of all but the steady tone."""
    (spectrum, shifts), rng = around_the_tone(clip), generator(clip)
    delays = rng.uniform(0.003, 0.06, 30)
    gains = 0.25 * np.exp(-delays / 0.03) * rng.standard_normal(60).view(complex)
    near = (np.abs(shifts) > 3) & (np.abs(shifts) < 600)
    spectrum[near] *= 1 + np.exp(-2j * np.pi * np.outer(shifts[near], delays)) @ gains
    return as_clip(clip, spectrum, len(clip.values))


def noisy_clip(clip):
    """Ten decibels under the echo."""
    spectrum, shifts = around_the_tone(clip)
    echo = np.sqrt(np.mean(np.abs(spectrum[(np.abs(shifts) > 15) & (np.abs(shifts) < 100)]) ** 2))
    noise = generator(clip).standard_normal(2 * len(spectrum)).view(complex) / np.sqrt(2)
    return as_clip(clip, spectrum + 0.3 * echo * noise, len(clip.values))


def clicks(clip):
    """Two a second, as of typing: 5 ms of white noise that starts as loud as the tone."""
    rng, values = generator(clip), clip.values.copy()
    decay = values.std() * np.exp(-np.linspace(0, 5, round(0.005 * clip.rate)))
    for start in rng.integers(len(values) - len(decay), size=round(2 * clip.seconds)):
        values[start : start + len(decay)] += decay * rng.standard_normal(len(decay))
    return replace(clip, values=values)


def slower_clip(clip):
    """The hand moves at two thirds of its speed, and the tone stays."""
    (spectrum, shifts), samples = around_the_tone(clip), len(clip.values) * 3 // 2
    old, new = np.abs(shifts).argmin(), round(clip.tone() * samples / clip.rate)
    width, slow = int(900 * samples / clip.rate), np.zeros(samples // 2 + 1, complex)
    slow[new - width : new + width] = 1.5 * spectrum[old - width : old + width]
    return as_clip(clip, slow, samples)


def a_third_of_the_frames(view):
    return replace(view.rows(slice(None, None, 3)), rate_hz=view.rate / 3)


def slower_skeleton(view):
    frames = round(1.5 * len(view.values))
    tracked = stretched(view.tracked.astype(float), frames) > 0.5
    return replace(view, values=stretched(view.values, frames), tracked=tracked)


def lost_for_a_fifth(view):
    count = len(view.values)
    start = int(generator(view).uniform(0.1, 0.7) * count)
    values, tracked = view.values.copy(), view.tracked.copy()
    values[start : start + count // 5], tracked[start : start + count // 5] = np.nan, False
    return replace(view, values=values, tracked=tracked)


DISTURBANCES = {
    "wifi": {
        "half the rate": half_the_packets,
        "30% lost": lost_packets,
        "slower": gesturelab.slow_down,
        "noise": noisy_capture,
        "cut closely": cut_closely,
    },
    "acoustic": {
        "another room": another_room,
        "noise": noisy_clip,
        "clicks": clicks,
        "slower": slower_clip,
    },
    "skeleton": {
        "a third of the rate": a_third_of_the_frames,
        "a fifth lost": lost_for_a_fifth,
        "slower": slower_skeleton,
        "mirrored": gesturelab.mirror,
    },
}


def opened(arguments):
    """Return the recipe, the features and the folds."""
    experiment = gesturelab.read_experiment(*arguments)
    dataset, recipe = experiment.open_dataset(), experiment.recipe
    extracted = extract(dataset, recipe.extractors(), Wanted(windows=False))
    survey, split = extracted.survey, experiment.config.split.resolved(dataset.rows)
    return recipe, extracted, make_folds(survey.rows, split, recipe.seed, survey.families)


def hits(model, extracted, chosen):
    query = extracted.query(chosen)
    probabilities, _ = assess(model.classifier, query.X, query.recordings, len(model.labels))
    answers = np.array(model.labels)[probabilities.argmax(axis=1)]
    return answers == extracted.survey.labels[np.sort(chosen)]


def without(bank, extracted):
    features = extracted.features
    kept = {name: features.X[:, part] for name, part in features.banks.items() if name != bank}
    edges = np.cumsum([0, *(columns.shape[1] for columns in kept.values())])
    banks = dict(zip(kept, map(slice, edges, edges[1:]), strict=False))
    features = replace(features, X=np.hstack(list(kept.values())), banks=banks)
    return replace(extracted, features=features, test=features)


def ablated(arguments):
    """Return the accuracy, and by how much it changes without each bank."""
    recipe, extracted, folds = opened(arguments)
    right = defaultdict(list)
    for bank in (ACCURACY, *extracted.features.banks):
        rest = without(bank, extracted)
        for fold in folds:
            model = fit(recipe, training_set(rest, fold.train), only_to_score=True)
            right[bank].extend(hits(model, rest, fold.test))
    whole = 100 * np.mean(right.pop(ACCURACY))
    return {ACCURACY: whole} | {bank: 100 * np.mean(found) - whole for bank, found in right.items()}


def disturbed(arguments, disturbances, left_out):
    """Return the accuracy, and by how much each disturbance of the tests changes it."""
    recipe, extracted, folds = opened(arguments)
    if left_out and left_out not in extracted.features.banks:
        raise SystemExit(f"--without: the banks are {', '.join(extracted.features.banks)}")
    trained = without(left_out, extracted) if left_out else extracted
    models = [fit(recipe, training_set(trained, fold.train), True) for fold in folds]

    def accuracy(features):
        tested = without(left_out, features) if left_out else features
        tests = zip(models, folds, strict=True)
        return 100 * np.concatenate([hits(model, tested, f.test) for model, f in tests]).mean()

    found, plain = {ACCURACY: accuracy(extracted)}, recipe.extractors().use
    for name, step in disturbances.items():
        changed = Extractors.of_trained(replace(plain, augment=[step], key=f"{plain.key} {name}"))
        features = extract(extracted.survey.dataset, changed, Wanted(windows=False))
        found[name] = accuracy(features) - found[ACCURACY]
    return found


def print_table(rows):
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print("| Set |", *(f"{name} |" for name in table))
    print("|---" * (1 + table.shape[1]) + "|")
    for name, (accuracy, *changes) in table.iterrows():
        cells = ("|" if np.isnan(one) else f"{one:+.1f} |" for one in changes)
        print(f"| {name} | {accuracy:.1f} |", *cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sensor", choices=SETS)
    parser.add_argument("rest", nargs="*", metavar="SET|key=value")
    parser.add_argument("--quick", action="store_true", help="leave out the disturbances")
    banks = parser.add_mutually_exclusive_group()
    banks.add_argument("--ablate", action="store_true", help="train without each bank instead")
    banks.add_argument("--without", metavar="BANK", help="disturb a model that lacks this bank")
    args = parser.parse_intermixed_args()

    known = SETS[args.sensor]
    keys = [one for one in args.rest if one not in known]
    names = [one for one in args.rest if one in known] or list(known)
    if absent := [name for name in names if not known[name]]:
        print(f"Not in {FURTHER}, and left out of the mean: {', '.join(absent)}")
    disturbances = {} if args.quick else DISTURBANCES[args.sensor]
    score = (
        ablated
        if args.ablate
        else partial(disturbed, disturbances=disturbances, left_out=args.without)
    )
    print_table({name: score([*known[name], *keys]) for name in names if known[name]})


if __name__ == "__main__":
    main()
