"""Score and audit the studio's takes, as a tracked run, and write the outcome in sentences."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gesturelab.core.errors import describe
from gesturelab.core.files import write_json
from gesturelab.evaluation.comparison import read_predictions
from gesturelab.live.studio.workspace import label_of
from gesturelab.live.takes import BACKGROUND
from gesturelab.report.verdicts import confused_pairs
from gesturelab.workflow.audit import audit_folder
from gesturelab.workflow.runs import run

MOST_CONFUSIONS = 3
Metrics = Mapping[str, Any]


def score(
    folder: Path, takes: list[str], arguments: list[str], sensitivity: float
) -> dict[str, Any]:
    counts = Counter(label_of(take) for take in takes if label_of(take) != BACKGROUND)
    if (rarest := min(counts, key=counts.__getitem__)) and counts[rarest] < 2:
        return {"sentences": [f"“{rarest}” has one take, which is too few for a test."]}
    out = folder / ".studio" / "run"
    outcome = run(*arguments, f"sensitivity={sensitivity}", f"out={out}")
    metrics = outcome.metrics
    of_data = [argument for argument in arguments if argument.startswith("dataset")]
    findings = audit_folder(folder, *of_data).findings
    sentences = [_tested(metrics, read_predictions(out)), *_confused(metrics)]
    if len(counts) == 1:  # the background is then a class, and is not spotted
        sentences.append("To learn how many false actions to expect, record a second gesture.")
    else:
        sentences.append(_live(metrics, sensitivity))
    return {
        "sentences": sentences,
        "findings": [{"take": finding.file, "text": finding.detail} for finding in findings],
        "run_id": outcome.run_id,
    }


def _tested(metrics: Metrics, predictions: Sequence[Mapping[str, str]]) -> str:
    tested = Counter(row["person"] for row in predictions)
    right = Counter(row["person"] for row in predictions if row["label"] == row["predicted"])
    if metrics["split"] == "person":
        each = ", ".join(f"{name} {right[name]} of {tested[name]}" for name in sorted(tested))
        return f"Each person was tested by a model that had not seen them: {each}."
    return (
        f"{right.total()} of {tested.total()} takes were named correctly by a model that had not "
        "seen them. To learn how a new person fares, record every gesture from a second person."
    )


def _confused(metrics: Metrics) -> Iterator[str]:
    for label, predicted, count, _ in confused_pairs(metrics)[:MOST_CONFUSIONS]:
        times = "once" if count == 1 else f"{count} times"
        yield f"“{label}” was taken for “{predicted}” {times}."


def _live(metrics: Metrics, sensitivity: float) -> str:
    if not metrics.get("background_minutes"):
        return f"To learn how many false actions to expect, record a minute of “{BACKGROUND}”."
    minutes, rate = metrics["background_minutes"], metrics["background_actions_per_minute"]
    setting = f"At a sensitivity of {sensitivity:g}"  # the slider may have moved since
    background = f"{60 * minutes:.0f} s of “{BACKGROUND}”"
    if rate == 0:
        return f"{setting}, no false action came in {background} that it had not seen."
    return (
        f"{setting}, expect about {rate:.1f} false actions a minute while you move as in your "
        f"{background}."
    )


def main() -> None:
    job = json.load(sys.stdin)
    folder = Path(job["folder"])
    try:
        found = score(folder, job["takes"], job["arguments"], job["sensitivity"])
    except Exception as error:
        found = {"sentences": [f"The model could not be tested: {describe(error) or repr(error)}"]}
    write_json(folder / ".studio" / "score.json", {"takes": job["takes"], "findings": []} | found)


if __name__ == "__main__":
    main()
