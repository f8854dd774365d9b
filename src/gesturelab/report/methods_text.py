"""A paragraph for a paper's methods, from what the runs have logged."""

import ast
import json
from collections.abc import Iterator

import pandas as pd

from gesturelab.tracking.points import with_points

_SPLITS = {
    "random": "stratified random folds, in which the same people train and test",
    "time": "each person's latest takes of each gesture held out",
    "clusters": "clusters of similar recordings held out",
    "part": "the set's own test part held out",
}
_HELD_OUT = {
    "each": "each {} held out in turn",
    "last": "the last {} held out",
    "even": "every second {} held out",
    "folds": "the values of {} held out in folds",
}
_RESTRICTIONS = {  # for each key, its default and what another value means
    "split.people": ("1.0", "each fold trained on a share of {} of its people."),
    "split.takes": ("1.0", "each fold trained on a share of {} of its takes."),
    "split.train_size": ("None", "each fold trained on {} recordings."),
    "split.max_folds": ("None", "only the first {} folds were tested."),
    "split.gestures": ("None", "only the gestures {} were trained on and scored."),
    "split.unknown": ("0.0", "a share of {} of the gestures was neither trained on nor scored."),
    "dataset.background": ("None", "recordings of {} served as background, and were not scored."),
}
_MODELS = {
    "default": "random convolution kernels on the sensor's features, with a ridge classifier",
    "paper": "the sensor's published method",
    "as_printed": "the sensor's published method without corrections",
    "minirocket": "aeon's MiniRocket on the sensor's standard series",
    "minirocket_plain": "aeon's MiniRocket on plain amplitudes, a spectrogram or centred joints",
    "dtw": "tslearn's nearest neighbour by dynamic time warping",
    "lstm": "two convolutions and a bidirectional LSTM",
    "resnet": "a residual network of three blocks",
    "transformer": "a Transformer encoder on patches of the series",
    "stgcn": "a spatial-temporal graph network of three blocks",
}


def methods_paragraph(rows: pd.DataFrame) -> str:
    rows = with_points(rows)
    splits = dict.fromkeys(_split(run) for _, run in rows.iterrows())
    models = dict.fromkeys(_model(run) for _, run in rows.iterrows())
    seeds = sorted(rows["params.seed"].unique(), key=int)
    sentences = [
        *_data(rows),
        f"We evaluated {' and '.join(models)}, with {'; and with '.join(splits)}.",
        *_settings(rows),
        "Everything that learns was fitted on the training recordings of its fold alone.",
        "Duplicates were removed, and near-copies of a take were kept on one side of each split.",
        "Two controls, which see only the first 0.1 s or the length of a recording, were trained "
        "and tested on the same folds.",
        f"We used the seed{'s' * (len(seeds) > 1)} {', '.join(seeds)}.",
        *_versions(rows),
    ]
    return " ".join(sentences)


def _data(rows: pd.DataFrame) -> Iterator[str]:
    for name, runs in rows.groupby("data", sort=False):
        counts = runs.reindex(columns=["metrics.recordings", "metrics.gestures", "metrics.people"])
        recordings, gestures, people = counts.max().fillna(0).astype(int)
        sensor = runs["params.dataset.sensor"].iloc[0]
        size = f"{recordings} {sensor} recordings of {gestures} gestures"
        size = size if recordings else f"{sensor} recordings"
        yield f"The data set {name} holds {size}{f' by {people} people' * (people > 1)}."


def _split(run: pd.Series) -> str:
    by = " and ".join(_values(run["params.split.by"]))
    train, test = (
        " and ".join(_values(run.get(f"params.split.{key}"))) for key in ("train", "test")
    )
    if train or test:
        sides = (f"the {by} {some}" if some else f"every other {by}" for some in (train, test))
        text = "{} for training and {} for testing".format(*sides)
    else:
        text = _SPLITS.get(by) or _HELD_OUT[run["params.split.held_out"]].format(by)
    if shots := int(run["params.split.shots"]):
        text += f", after adapting to {shots} of its takes of each gesture"
    return text


def _values(logged: object) -> list[str]:
    """Of a parameter that may be a list, a word, or not set."""
    if not isinstance(logged, str) or logged == "None":
        return []
    return list(map(str, ast.literal_eval(logged))) if logged.startswith("[") else [logged]


def _model(run: pd.Series) -> str:
    name, estimator = run["params.model"], run.get("params.model.estimator._target_")
    what = _MODELS.get(name) or (estimator if isinstance(estimator, str) else "")
    return f"the model {name} ({what})" if what else f"the model {name}"


def _settings(rows: pd.DataFrame) -> Iterator[str]:
    """Those that a reader of the paper needs, beyond the model's name."""
    for key, (default, sentence) in _RESTRICTIONS.items():
        logged = rows.get(f"params.{key}", pd.Series()).dropna().unique()
        if values := [one for one in logged if one not in (default, "None")]:
            text = sentence.format(" or ".join(" and ".join(_values(one)) for one in values))
            yield (
                f"In some runs, {text}" if len(logged) > len(values) else text[0].upper() + text[1:]
            )
    for name, values in rows.filter(regex=r"^params\.dataset\.where\.").items():
        kept = " or ".join(values.dropna().unique())
        yield f"We used only the recordings whose {str(name).rpartition('.')[2]} is {kept}."
    if "params.dataset.exclude" in rows and rows["params.dataset.exclude"].notna().any():
        yield "Recordings that we had listed as faulty were left out beforehand."
    for key, verb in (
        ("preprocess", "were preprocessed by"),
        ("augment", "in training were augmented by"),
    ):
        steps = rows.filter(regex=rf"^params\.model\.{key}\.\d+\._target_$").stack().dropna()
        if len(steps):
            yield f"Recordings {verb} {', '.join(steps.unique())}."


def _versions(rows: pd.DataFrame) -> Iterator[str]:
    logged = rows.get("tags.versions", pd.Series("", rows.index)).fillna("")
    pairs = dict.fromkeys(pair for text in logged for pair in json.loads(text or "{}").items())
    if pairs:
        yield f"The software was {', '.join(f'{name} {version}' for name, version in pairs)}."
    if not all(logged):
        yield "Some runs did not record their versions."
