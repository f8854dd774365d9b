"""An audit as one page, with each suspect drawn beside a typical take of its gesture."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from gesturelab.core.files import write_text
from gesturelab.core.sensor import Sensor
from gesturelab.data.index import Dataset, Row, data_title, name_of, titled
from gesturelab.evaluation.audit.audit import too_few_note
from gesturelab.evaluation.audit.findings import Finding
from gesturelab.report.mistakes import picture_of
from gesturelab.report.pages import render

MOST_DRAWN = 60  # findings


def write_audit(findings: Sequence[Finding], dataset: Dataset, sensor: Sensor, path: Path) -> None:
    rows = {name_of(row): row for row in dataset.rows}
    suspects, sound = {one.file for one in findings}, defaultdict(list)
    for name, row in rows.items():
        if name not in suspects:
            sound[row["label"]].append(row)
    picture = cache(lambda name: {"file": name} | picture_of(dataset, sensor, rows[name]))

    shown = []
    drawn_copies: set[str] = set()
    for number, finding in enumerate(findings):
        captions = {}
        if finding.file and finding.kind != "unreadable" and number < MOST_DRAWN:
            row = rows[finding.file]
            if not finding.twin:
                captions[finding.file] = "This take"
                for label in filter(None, (row["label"], finding.proposed)):
                    name = titled(label, dataset.class_names)
                    captions |= dict.fromkeys(_typical(sound[label], row), f"A typical {name}")
            elif not drawn_copies & {finding.file, finding.twin}:
                captions[finding.file] = "The take in both"
                drawn_copies |= {finding.file, finding.twin}
        pictures = [picture(name) | {"caption": caption} for name, caption in captions.items()]
        shown.append(finding.as_json() | {"pictures": pictures})
    title = data_title(dataset.name, dataset.simulated)
    note = too_few_note(dataset)
    write_text(path, render("audit.html", title=title, count=len(rows), findings=shown, note=note))


def _typical(sound: list[Row], suspect: Row) -> list[str]:
    """The middle one of the takes with no finding, from the same person and view if possible."""
    for column in ("person", "view"):
        sound = [row for row in sound if row.get(column) == suspect.get(column)] or sound
    return [name_of(sound[len(sound) // 2])] if sound else []
