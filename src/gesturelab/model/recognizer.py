"""A trained model: the whole way from a raw file to a label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, NobodyInView, error_context
from gesturelab.core.files import file_digest, write_json
from gesturelab.core.outputs import MODEL_FILES, replace_together
from gesturelab.core.parallel import on_all_cores
from gesturelab.core.project import library_versions
from gesturelab.core.recording import Layouts, Recording
from gesturelab.core.sensor import Sensor
from gesturelab.core.signatures import SIGNATURE_SIZE
from gesturelab.core.steps import Features
from gesturelab.core.user_code import is_user_module
from gesturelab.data.sources import check_if_long_video, recording_of
from gesturelab.estimators.views import first_rows
from gesturelab.features.extractor import Extractor
from gesturelab.features.rows import Query, joined_views, stacked
from gesturelab.model.behaviour import repeatable_behaviour, source_digests
from gesturelab.model.estimating import assess
from gesturelab.model.saving import Writer
from gesturelab.model.spotting.scorers import Spotting, TakeScorer
from gesturelab.model.trust import Trust
from gesturelab.sensors import BUILT_IN

FORMAT = 4
BACKGROUND_ABOVE = 0.5  # the share of background, from which a recording is called that


class Prediction(NamedTuple):
    label: str  # the best guess, even if unknown
    confidence: float  # its probability
    unknown: bool  # whether the recording is unlike every learnt gesture
    familiarity: float  # what `unknown` is judged by


class Seen(NamedTuple):
    """What a model was trained on, so that a score can leave it out. It holds no measurements."""

    contents: np.ndarray = np.empty(0, np.uint64)  # a short digest of each recording
    signatures: np.ndarray = np.empty((0, SIGNATURE_SIZE), np.int8)  # of their noise
    people: np.ndarray = np.empty(0, np.uint64)  # a short digest of each name
    runs: np.ndarray = np.empty(0, np.uint64)  # hashes, which a trimmed take shares

    def joined(self, other: "Seen") -> "Seen":
        return Seen(*map(np.concatenate, zip(self, other, strict=True)))


@dataclass
class Recognizer:
    """A trained model, as `gesturelab.train` and `gesturelab.load` return it.

    Attributes:
        extractor: from a recording to its features.
        classifier: the fitted estimator, from features to the numbers of `labels`.
        labels: the gestures, in their sorted order.
        layouts: of the training set, such as its number of subcarriers.
        description: how its files are read. The rate is assumed for arrays that have none.
        unknown_below: the familiarity under which a recording is called unknown.
        seconds: per label, the shortest, median and longest training clip.
        trained_on: the data set's name, digest and size and, after a run, its split and accuracy.
        seen: its training recordings and people.
        spotting: what finding gestures in a stream needs; None after `refit=false`.
    """

    extractor: Extractor
    classifier: Any
    labels: list[str]
    layouts: Layouts
    description: FileDescription
    unknown_below: float
    seconds: dict[str, list[float]]
    trained_on: dict[str, Any]
    seen: Seen = field(default_factory=Seen)
    spotting: Spotting | None = None

    @property
    def sensor(self) -> Sensor:
        return self.extractor.sensor

    @property
    def can_adapt(self) -> bool:
        return hasattr(self.classifier, "adapted")

    def predict(self, *views: Any, **keys: Any) -> Prediction:
        """Label one performance. A model that has learnt background can answer with that label.

        Args:
            views: a file, a recording or an array; or several that are views of one performance.
            keys: what describes them, such as `rate_hz=100`, where the training set differs.

        Example:
            >>> model.predict("new.dat")
            Prediction(label='swing', confidence=0.98, unknown=False, familiarity=0.4)
        """
        try:
            recordings = _recordings(self.sensor, self.description.updated(**keys), views)
            query = self.query([_features(self.extractor, self.layouts, recordings)])
            if self.compares_clips:
                query = query._replace(clips=self._clip_features(recordings))
        except NobodyInView:
            if "background" not in self.trained_on:
                raise
            return Prediction(self.trained_on["background"], 1.0, False, 0.0)
        return self.answers(query)[0]

    @property
    def compares_clips(self) -> bool:
        """Say whether `answers` needs the spotter's features too."""
        if not (self.spotting and isinstance(self.spotting.scorer, TakeScorer)):
            return False
        return "background" in self.trained_on or bool(self.spotting.added)

    def _clip_features(self, recordings: Sequence[tuple[str, Recording]]) -> np.ndarray:
        rows = []
        for _, recording in recordings:
            changes = self.sensor.changes_for(recording.layout, self.layouts)
            rows.append(self.extractor.clip_features(self.extractor.prepared(recording, changes)))
        return np.array(rows)

    def predict_proba(self, recordings: Iterable[Any], **keys: Any) -> np.ndarray:
        """Return recordings × `labels`.

        Args:
            recordings: each a file, a recording or an array, or a tuple of such views.
            keys: as for `predict`.

        Example:
            >>> model.predict_proba(["new.dat", "other.dat"]).shape
            (2, 3)
        """
        if isinstance(recordings, str | Path):
            raise InputError("predict_proba takes a list of recordings")
        batch = [item if isinstance(item, tuple) else (item,) for item in recordings]
        if not batch:
            return np.empty((0, len(self.labels)))
        views_of = partial(_views, self.extractor, self.layouts, self.description.updated(**keys))
        return self.assess(self.query(list(on_all_cores(views_of, batch, len(batch)))))[0]

    def query(self, recordings: Sequence[Sequence[Features]]) -> Query:
        """Stack the features of each view of some recordings, as the classifier takes them."""
        X = stacked([(view, 0) for views in recordings for view in views], self.extractor.has_banks)
        return Query(X, np.repeat(np.arange(len(recordings)), list(map(len, recordings))))

    def assess(self, query: Query) -> tuple[np.ndarray, np.ndarray]:
        """Return each recording's probabilities, and its familiarity."""
        return assess(self.classifier, query.X, query.recordings, len(self.labels))

    def background_shares(self, query: Query) -> np.ndarray:
        """Return, from 0 to 1, how far each recording is background."""
        if self.spotting and "background" in self.trained_on:
            return self.spotting.scorer.background_shares(query)
        return np.zeros(len(first_rows(query.recordings)))

    def answers(self, query: Query) -> list[Prediction]:
        """Return the predictions for features that have been extracted already."""
        if len(query.recordings) == 0:
            return []
        probabilities, familiarities = self.assess(query)
        backgrounds, answers = self.background_shares(query).tolist(), []
        for i, familiarity in enumerate(familiarities.tolist()):
            label, confidence = self.labels[probabilities[i].argmax()], probabilities[i].max()
            is_unknown = familiarity < self.unknown_below
            if backgrounds[i] > BACKGROUND_ABOVE:
                label, confidence, is_unknown = self.trained_on["background"], backgrounds[i], False
            elif is_unknown and self.spotting and label in self.spotting.added:
                # Its few takes cannot make it as familiar as the other gestures are.
                is_unknown = self.spotting.scorer.is_unlike(label, query)[i]
            answers.append(Prediction(label, float(confidence), bool(is_unknown), familiarity))
        return answers

    def synthetic_recording(self) -> Recording:
        """Return a seeded recording that the model takes."""
        layout = {key: values[0] for key, values in self.layouts.items()}
        seconds = float(np.median([usual for _, usual, _ in self.seconds.values()]))
        return self.sensor.synthetic(
            layout, seconds, self.description, **self.extractor.preparation
        )

    def save(self, folder: str | Path) -> None:
        """Write model.json and arrays.npz. They replace an earlier model, and nothing else."""
        writer = Writer()
        steps = self._encoded(writer)
        own = {name.rpartition(".")[0] for name in writer.names if is_user_module(name)}
        sensor = set() if self.sensor.name in BUILT_IN else {self.sensor.name}
        has_other_code = own or sensor or Trust().missing(writer.names)
        behaviour = repeatable_behaviour(self) if has_other_code else None
        steps["behaviour"] = writer.encode(behaviour)
        description = {
            "format": FORMAT,
            "sensor": self.sensor.name,
            "labels": self.labels,
            "trained_on": self.trained_on,
            "versions": library_versions(),
            "sources": source_digests(sensor if behaviour else sensor | own),
            "files": self.description.model_dump(mode="json", exclude_none=True),
            "layouts": self.layouts,
            "preparation": dict(self.extractor.preparation),
            "has_banks": self.extractor.has_banks,
            "unknown_below": self.unknown_below,
            "seconds": self.seconds,
            "names": sorted(writer.names),
            "steps": steps,
        }
        with replace_together(Path(folder), MODEL_FILES) as new:
            np.savez(new / "arrays.npz", allow_pickle=False, **writer.arrays)
            digest = file_digest(new / "arrays.npz")
            write_json(new / "model.json", description | {"arrays_sha256": digest})

    def packages(self) -> list[str]:
        """Return what `load` must be told to trust, within the current project."""
        writer = Writer()
        self._encoded(writer)
        return Trust().missing(writer.names)

    def _encoded(self, writer: Writer) -> dict[str, Any]:
        parts = {
            "preprocess": list(self.extractor.preprocess),
            "features": self.extractor.function,
            "window_features": self.extractor.window_function,
            "classifier": self.classifier,
            "spotting": self.spotting and vars(self.spotting),
            **self.seen._asdict(),
        }
        return {name: writer.encode(part) for name, part in parts.items()}


def _views(
    extractor: Extractor, layouts: Layouts, description: FileDescription, views: Sequence[Any]
) -> list[Features]:
    return _features(extractor, layouts, _recordings(extractor.sensor, description, views))


def _recordings(
    sensor: Sensor, description: FileDescription, views: Sequence[Any]
) -> list[tuple[str, Recording]]:
    """Read the views of one performance. Each comes after its name."""
    recordings = []
    for view in views:
        name = str(view) if isinstance(view, str | Path) else "the recording"
        with error_context(name):
            check_if_long_video(view)
            recordings.append((name, recording_of(sensor, view, description)))
    return recordings


def _features(
    extractor: Extractor, layouts: Layouts, recordings: Sequence[tuple[str, Recording]]
) -> list[Features]:
    views = []
    for name, recording in recordings:
        with error_context(name):
            views.append(extractor.for_model(recording, layouts))
    names = layouts.get("views")
    if not names:
        return views
    if len(views) != len(names):
        raise InputError(
            f"the model takes {len(names)} views, in the order {', '.join(names)}: "
            "give them all, with --views"
        )
    return [joined_views(dict(zip(names, views, strict=True)), names)]
