"""Sentences on all that an evaluation left out, merged or could not show."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from gesturelab.data.index import Dataset, listed, name_of
from gesturelab.evaluation.folds import REFUSED
from gesturelab.evaluation.splits import Split
from gesturelab.evaluation.splitters import Fold
from gesturelab.features.survey import Survey

MOST_UNUSABLE = 20  # that a note names
MOST_REMARKS = 5  # of the readers; each file can have its own


def near_copies(survey: Survey) -> list[list[str]]:
    """Return the files of each family that has several."""
    families = defaultdict(list)
    for row, family in zip(survey.rows, survey.families, strict=True):
        families[family].append(name_of(row))
    return [names for names in families.values() if len(names) > 1]


def reading_notes(survey: Survey) -> list[str]:
    notes = list(survey.dataset.notes)
    if unusable := survey.unusable:
        shown = "; ".join(f"{name}: {unusable[name]}" for name in list(unusable)[:MOST_UNUSABLE])
        more = "; metrics.json names the others" if len(unusable) > MOST_UNUSABLE else ""
        notes.append(f"{len(unusable)} recordings cannot be used, and are left out. {shown}{more}.")
    if survey.duplicates:
        notes.append(
            f"{sum(len(same) - 1 for same in survey.duplicates)} files repeat another, such as "
            f"{' and '.join(survey.duplicates[0][:2])}. "
            "One copy is kept, or none if their labels differ."
        )
    if skipped := sum((Counter(info.skipped) for info in survey.info.values()), Counter()):
        causes = ", ".join(f"{count} ({cause})" for cause, count in skipped.items())
        notes.append(f"Packets, rows or frames skipped while reading: {causes}.")
    remarks = Counter(remark for info in survey.info.values() for remark in info.remarks)
    notes += [
        f"In {count} recordings: {remark}." for remark, count in remarks.most_common(MOST_REMARKS)
    ]
    return notes


def split_notes(
    survey: Survey, split: Split, folds: Sequence[Fold], predictions: Sequence[dict]
) -> list[str]:
    notes = []
    if families := near_copies(survey):
        notes.append(
            f"{sum(map(len, families))} recordings are near-copies or overlapping windows of "
            f"{len(families)} takes, such as {' and '.join(families[0][:2])}. "
            "Each such family is kept on one side of every split."
        )
    if untested := set(survey.labels[survey.is_gesture]) - {row["label"] for row in predictions}:
        notes.append(f"The split leaves none of these to test: {listed(untested)}.")
    if unseen := {row["label"] for row in predictions if row["scored"] and not row["learnt"]}:
        notes.append(f"A fold tests these with none to train on, as errors: {listed(unseen)}.")
    if refused := [row["file"] for row in predictions if row["predicted"] == REFUSED.label]:
        notes.append(
            f"{len(refused)} tested recordings, such as {refused[0]}, do not fit their fold's "
            "model, as `predict` would say. They count as errors."
        )
    if split.by == "clusters":
        notes.append(
            "No people, sessions or rooms are named, so clusters of similar recordings were held "
            "out. That keeps the copies of a take together, and can score below new takes of the "
            "same people."
        )
    if not all(_tests_new_people(survey, fold) for fold in folds):
        notes.append(
            "This split does not hold out people, so it does not show how a new person fares."
        )
    return notes


def _tests_new_people(survey: Survey, fold: Fold) -> bool:
    shots = set(fold.shots.tolist())
    trained = {survey.rows[i].get("person") for i in fold.train.tolist() if i not in shots}
    return trained.isdisjoint(survey.rows[i].get("person") for i in fold.test)


def unmeasured_note(dataset: Dataset) -> str:
    """Say why a run does not know how often its model would fire by mistake."""
    if dataset.background is not None:
        return "False actions were not measured: no whole file with background could be spotted."
    if dataset.never_spotted:
        return "False actions were not measured: `nothing` is scored as a class here."
    return "False actions were not measured: record a minute of other movement, labelled `nothing`."
