"""Faults of the whole set: gestures that a person lacks, and what gives the label away."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from gesturelab.data.columns import is_session_or_place
from gesturelab.data.index import listed, natural
from gesturelab.evaluation.audit.findings import Finding
from gesturelab.evaluation.controls import gives_label_away
from gesturelab.features.survey import Survey


def giveaways(survey: Survey, metrics: Mapping[str, float]) -> Iterator[Finding]:
    """Find what gives the label away. `metrics` hold the controls, `majority` and `tested`."""
    rows = _gestures(survey)
    guess = f"where guessing gives {metrics['majority']:.0%}"
    if gives_label_away(metrics["control_onset"], metrics) and not survey.begins_in_motion:
        evidence = (
            f"The first 0.1 s alone names {metrics['control_onset']:.0%} of the takes, {guess}: "
            "the still room or the starting pose gives the label away"
        )
        yield Finding("blocks", None, evidence, metrics["control_onset"])
    for column in filter(is_session_or_place, survey.rows[0]):
        if gives_label_away(share := _named_by(rows, column), metrics):
            evidence = f"The {column} alone names {share:.0%} of the takes, {guess}"
            yield Finding("blocks", None, evidence, share)
    if gives_label_away(metrics["control_length"], metrics):
        evidence = f"The length alone names {metrics['control_length']:.0%} of the takes, {guess}"
        yield Finding("length", None, evidence)


def _named_by(rows: list[dict[str, str]], column: str) -> float:
    """Return the share of takes with their value's commonest label, less one take per value."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        labels[row.get(column, "")][row["label"]] += 1
    return sum(max(counts.values()) - 1 for counts in labels.values()) / len(rows)


def _gestures(survey: Survey) -> list[dict[str, str]]:
    return [row for row in survey.rows if row["label"] != survey.dataset.background]


def missing_gestures(survey: Survey) -> Iterator[Finding]:
    rows = _gestures(survey)
    gestures, made = {row["label"] for row in rows}, defaultdict(set)
    for row in rows:
        made[row.get("person", "")].add(row["label"])
    for person in sorted(made.keys() - {""}, key=natural):
        if lacking := gestures - made[person]:
            evidence = f"Person {person} has no take of {listed(lacking)}"
            yield Finding("missing_gesture", None, evidence, len(lacking))
