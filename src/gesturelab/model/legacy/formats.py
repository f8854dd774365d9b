"""The parts of a model of format 2 or 3, as today's format holds them."""

import sys
from collections.abc import Mapping
from typing import Any

from gesturelab.model.legacy.ridge import find_columns, takes_banks, unwrapped
from gesturelab.model.legacy.spotting import converted_spotting

READERS = {2: "0.2", 3: "0.3"}  # the release whose readers made each format's training data


def upgraded(saved: Mapping[str, Any], steps: Mapping[str, Any]) -> tuple[dict, dict]:
    """Convert a model's model.json, and its decoded steps."""
    classifier, spotting = unwrapped(steps["classifier"]), steps["spotting"]
    if spotting:
        background = spotting["classifier"] if "background" in saved["trained_on"] else None
        find_columns(background, classifier)
        spotting = vars(converted_spotting(saved, background, **spotting))
    if unchecked := saved.get("own_code"):
        print(
            f"gesturelab: a model of 0.2.0 cannot tell whether {', '.join(unchecked)} has changed "
            "since it was saved. Train it again to get that check.",
            file=sys.stderr,
        )
    files = {"readers": READERS[saved["format"]]} | saved["files"]
    return (
        {**saved, "files": files, "has_banks": takes_banks(classifier)},
        {**steps, "classifier": classifier, "spotting": spotting},
    )
