"""Read JSON that holds one array of joints, as Northwestern-UCLA's files do."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pydantic_core

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_size, read_text
from gesturelab.io.arrays import Array

_NO_ARRAY = (
    "not JSON with one array of frames × joints × coordinates; dataset.variable names its key"
)


def read_json(path: Path) -> Any:
    check_size(path)
    try:
        return pydantic_core.from_json(path.read_bytes())  # three times as fast, but UTF-8 only
    except ValueError:
        text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not JSON ({error})") from None


def array_in(content: Any, variable: str | None) -> Array:
    try:
        name = variable or ("skeletons" if "skeletons" in content else "")
        if isinstance(content, dict) and not name:
            (name,) = (key for key, value in content.items() if isinstance(value, list))
        values = np.array(content[name] if isinstance(content, dict) else content, float)
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        raise InputError(_NO_ARRAY) from None
    is_ucla = name == "skeletons" and values.shape[1:] == (20, 3)
    return Array(values, "nw_ucla" if is_ucla else "json")
