"""Find takes whose label a ridge of all the other takes plainly contradicts."""

from collections.abc import Iterator

import numpy as np

from gesturelab.data.index import name_of
from gesturelab.estimators.bank_ridge import standard_scale
from gesturelab.estimators.likeness import evenly
from gesturelab.evaluation.audit.findings import Finding
from gesturelab.evaluation.audit.measures import FEWEST_PEERS, in_spreads
from gesturelab.evaluation.clusters import embedding
from gesturelab.features.extraction import Extracted

RIDGE = 0.1
MOST_ROWS = 2500  # that are judged together
MOST_WRONG = 0.1  # as a share of the takes
# A margin is the score of a take's label less that of the best other gesture. A suspect's lies
# below zero by this share of the usual margin, and so many deviations below the usual one.
LEAST_SHARE, LEAST_DEVIATIONS = 0.35, 3
LEAST_SPREAD = 0.05  # of the margins
WEIGHING_ROWS, LEAST_MARGIN = 400, 0.05  # from which the banks get weights; so that none is 0


def wrong_labels(extracted: Extracted) -> Iterator[Finding]:
    """Judge each take. Of the copies of one take, the first stands for all."""
    survey = extracted.survey
    recordings, X, banks = _features(extracted)
    is_first = survey.families[recordings] == recordings
    recordings, X = recordings[is_first], X[is_first]
    order = np.argsort(survey.labels[recordings], kind="stable")
    count = 1 + len(order) // MOST_ROWS
    for part in (order[start::count] for start in range(count)):
        labels, codes = np.unique(survey.labels[recordings[part]], return_inverse=True)
        if len(labels) < 2:
            continue
        mean, scale = standard_scale(X[part], banks)
        rows = _weighted((X[part] - mean) / scale, codes, banks)
        for row, other, share in _suspects(rows, codes):
            take = survey.rows[recordings[part[row]]]
            evidence = (
                f"A model of the other takes names it {labels[other]}, and not {take['label']}, "
                f"{share:.0%} as clearly as it names a usual take"
            )
            yield Finding("label", name_of(take), evidence, share, proposed=str(labels[other]))


def _features(extracted: Extracted) -> tuple[np.ndarray, np.ndarray, dict[str, slice]]:
    """Return the gestures' numbers, a row for each, and the banks of its columns."""
    gestures = np.flatnonzero(extracted.survey.is_gesture)
    if not extracted.features.banks:
        return gestures, embedding(extracted)[gestures], {"": slice(None)}
    features = extracted.features.of(gestures, with_copies=False)
    return features.recordings, features.X, dict(features.banks)


def _weighted(rows: np.ndarray, codes: np.ndarray, banks: dict[str, slice]) -> np.ndarray:
    """Weigh each bank by the usual margin that it gives alone, which no one wrong label moves."""
    some, margins, sizes = evenly(np.arange(len(rows)), WEIGHING_ROWS), [], []
    for columns in banks.values():
        bank = rows[some, columns]
        inverse = _inverse(bank * (rows.shape[1] / bank.shape[1]) ** 0.5)
        margins.append(np.median(_margins(inverse, codes[some], codes.max() + 1)[0]))
        sizes.append(bank.shape[1])
    weights = np.maximum(margins, LEAST_MARGIN) ** 3
    return rows * np.repeat(np.sqrt(weights / np.average(weights, weights=sizes)), sizes).astype(
        "f4"
    )


def _inverse(rows: np.ndarray) -> np.ndarray:
    return np.linalg.inv(rows @ rows.T + 1 + RIDGE * np.eye(len(rows)))


def _suspects(rows: np.ndarray, codes: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """Yield each suspect's row, its likely gesture, and how clear that is.

    The worst is corrected before the next is judged, so that it casts no doubt on sound takes.
    """
    inverse = _inverse(rows)
    classes = codes.max() + 1
    is_judged = np.bincount(codes)[codes] >= FEWEST_PEERS
    for _ in range(max(1, int(MOST_WRONG * len(codes)))):
        margins, others = _margins(inverse, codes, classes)
        worst = np.where(is_judged, margins, np.inf).argmin()
        codes = np.where(np.arange(len(codes)) == worst, others, codes)
        corrected, _ = _margins(inverse, codes, classes)
        usual = np.median(corrected)
        deviations = -in_spreads(np.append(corrected, margins[worst]), LEAST_SPREAD)[-1]
        is_clear = 0 < LEAST_SHARE * usual < -margins[worst] and deviations > LEAST_DEVIATIONS
        if not (is_judged[worst] and is_clear):
            return
        is_judged[worst] = False
        yield int(worst), int(others[worst]), float(-margins[worst] / usual)


def _margins(inverse: np.ndarray, codes: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each take's margin when it is left out of the ridge, and its best other gesture."""
    is_own = np.eye(classes, dtype=bool)[codes]
    targets = is_own - 1 / classes
    scores = targets - inverse @ targets / inverse.diagonal()[:, None]
    of_others = np.where(is_own, -np.inf, scores)
    return scores[is_own] - of_others.max(axis=1), of_others.argmax(axis=1)
