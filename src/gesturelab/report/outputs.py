"""A run's folder, and the table that ends a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from gesturelab.core.files import write_csv, write_json, write_text
from gesturelab.core.outputs import RUN_FILES, replace_together
from gesturelab.data.index import data_title, listed
from gesturelab.model.loading import load
from gesturelab.report.pages import render
from gesturelab.report.verdicts import named, with_own_interval

if TYPE_CHECKING:
    from gesturelab.evaluation.validation import Result

MOST_PEOPLE = 6  # that the line with a score names


def write_outputs(
    result: "Result", mistakes: Sequence[Any], folder: Path, with_model: bool = True
) -> None:
    """Replace an earlier run's files in `folder`, all of them or none."""
    curves = {name: values.round(5).tolist() for name, values in result.curves.items()}
    with replace_together(folder, RUN_FILES) as new:
        if with_model:
            result.recognizer.save(new / "model")
            load(new / "model", result.recognizer.packages())  # or it must not replace another
        write_json(new / "curves.json", curves)
        write_scores(result.metrics, result.predictions, mistakes, new)


def write_scores(
    metrics: Mapping[str, Any],
    predictions: Sequence[Mapping[str, Any]],
    mistakes: Sequence[Any],
    folder: Path,
) -> None:
    write_csv(folder / "predictions.csv", predictions)
    page = render("confusion.html", metrics=metrics, mistakes=mistakes)
    write_text(folder / "confusion.html", page)
    write_json(folder / "metrics.json", metrics)


def with_interval(metrics: Mapping[str, Any]) -> str:
    low, high = (100 * metrics[f"accuracy_{end}"] for end in ("low", "high"))
    return f"{metrics['accuracy']:.1%} ({low:.0f}-{high:.0f})"


def table_rows(runs: Sequence[tuple[str, Mapping[str, Any]]]) -> list[list[str]]:
    """A header, and a row for each run, given as its name and metrics."""
    rows = [["data", "run", "split", "accuracy (95%)", "chance", "first 0.1 s", "length alone"]]
    for name, m in runs:
        shares = [
            f"{m[key]:.1%}" if key in m else "-"
            for key in ("chance", "control_onset", "control_length")
        ]
        rows.append(
            [data_title(m["dataset"], m["simulated"]), name, m["split"], with_interval(m), *shares]
        )
    return rows


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)) for row in rows]


def table(runs: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    lines = aligned(table_rows(runs))
    lines = [line.rstrip() for line in lines]
    remarks = (remark(metrics) for _, metrics in runs for remark in (_untracked, _convention))
    return "\n".join([*lines, *dict.fromkeys(filter(None, remarks))])


def _untracked(metrics: Mapping[str, Any]) -> str:
    share = metrics.get("untracked_share")
    return (
        f"That is without the {share:.0%} of the clips in which the tracker finds nobody."
        if share
        else ""
    )


def _convention(metrics: Mapping[str, Any]) -> str:
    """Where only the convention person/label/ says that the held-out folders are people."""
    if "other_reading" not in metrics:
        return ""
    people = listed(metrics["held_out"]["person"], MOST_PEOPLE)
    pattern = metrics["other_reading"]
    return f"Held out: {people}. If those are gestures, give dataset.pattern='{pattern}'"


def details(metrics: Mapping[str, Any]) -> str:
    names = {
        "balanced_accuracy": "balanced accuracy",
        "macro_f1": "macro F1",
        "unknown_auroc": "AUROC of unknown",
        "unknown_share": "share called unknown",
        "accuracy_last_third": "accuracy on the last third of the takes",
    }
    lines = [
        ", ".join(f"{name} {metrics[key]:.3f}" for key, name in names.items() if key in metrics)
    ]
    lines[0] = f"{metrics['tested']} tested; {lines[0]}"
    if "event_f1" in metrics:
        lines += [live_sentence(metrics), events_sentence(metrics)]
    if "live_note" in metrics:
        lines.append(metrics["live_note"])
    parts = {f"held out, by {name}": scores for name, scores in metrics["held_out"].items()}
    if not parts and list(metrics["per_fold"]) != ["all"]:
        parts[
            f"held out, by {metrics['split']} fold" if len(metrics["per_fold"]) > 1 else "held out"
        ] = metrics["per_fold"]
    if "person" not in metrics["held_out"]:
        parts["per person"] = metrics["per_person"]
    parts["per gesture"] = {
        named(label, metrics): score for label, score in metrics["per_class"].items()
    }
    for title, scores in parts.items():
        if scores:
            lines.append(
                f"{title}  " + ", ".join(f"{name}: {score:.0%}" for name, score in scores.items())
            )
    if directions := metrics.get("directions"):
        scores = ", ".join(f"{name}: {with_own_interval(one)}" for name, one in directions.items())
        lines.append(f"each with its interval over recordings  {scores}")
    if findings := metrics.get("findings"):
        lines.append(findings_sentence(findings))
    lines = [fill(line, 100, subsequent_indent="  ") for line in lines + metrics["notes"]]
    if "pairs" in metrics:
        lines += aligned(pairs_cells(metrics["pairs"]))
    return "\n".join(lines)


def pairs_cells(pairs: Mapping[str, Any]) -> list[list[str]]:
    """A header, and a row for each training value."""
    rows = [[f"{pairs['column']}: trained on", *(f"tested on {one}" for one in pairs["values"])]]
    for name, cells in zip(pairs["values"], pairs["cells"], strict=True):
        rows.append([name, *(with_own_interval(cell) if cell else "-" for cell in cells)])
    return rows


def findings_sentence(findings: Sequence[Mapping[str, Any]]) -> str:
    counts = Counter(finding["kind"] for finding in findings)
    kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    return f"Findings in the data: {kinds}. `gesturelab audit` lists them, and looks for more."


def live_sentence(metrics: Mapping[str, Any]) -> str:
    """Say what a live control would do."""
    sentence = f"Live: {metrics['event_recall']:.0%} of {metrics['events_true']} gestures found"
    if "background_minutes" in metrics:
        rate, minutes = metrics["background_actions_per_minute"], metrics["background_minutes"]
        sentence += f", and {rate:.1f} false actions a minute in {minutes:.1f} min of background"
    if "unlearnt_fired" in metrics:
        sentence += f"; {metrics['unlearnt_fired']:.0%} of the other gestures fired"
    return f"{sentence}."


def events_sentence(metrics: Mapping[str, Any]) -> str:
    delay = f", median delay {metrics['event_delay_s']:.1f} s" if "event_delay_s" in metrics else ""
    return (
        f"Events: F1 {metrics['event_f1']:.3f}, "
        f"precision {metrics['event_precision']:.3f}, recall {metrics['event_recall']:.3f}, "
        f"{metrics['false_alarms_per_minute']:.2f} false alarms a minute{delay}"
    )
