"""A finding, what to do about each kind, and their order."""

from collections.abc import Iterable
from typing import NamedTuple

# From the kind that harms a study most to the one that harms it least.
ADVICE = {
    "blocks": "Record the gestures in a mixed order, and hold out whole people, days or rooms.",
    "length": "Cut all takes by one rule.",
    "unreadable": "Record it again, or leave it out.",
    "label": "Look at it: its label may be wrong.",
    "copy": "Keep one of them.",
    "no_motion": "Record it again, or label it as background.",
    "cut_off": "Record it again, with some stillness before and after.",
    "packet_loss": "Record it again, or leave it out.",
    "outlier": "Check how it was recorded and saved.",
    "rate": "Check the device's settings, or the file's clock.",
    "clipped": "Record it again at a lower volume.",
    "missing_gesture": "Record those, or compare people only on the gestures that all have.",
}


class Finding(NamedTuple):
    kind: str
    file: str | None  # None for the whole set
    evidence: str
    strength: float = 1.0  # orders the findings of one kind
    twin: str | None = None  # of a copy
    proposed: str | None = None  # the label that it seems to have

    @property
    def detail(self) -> str:
        return f"{self.evidence}. {ADVICE[self.kind]}"

    def as_json(self) -> dict[str, str | None]:
        return {"kind": self.kind, "file": self.file, "detail": self.detail}


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Sort the findings, the worst first."""
    kinds = list(ADVICE)
    return sorted(findings, key=lambda f: (kinds.index(f.kind), -f.strength, f.file or ""))
