"""A Parquet file's table, read by pyarrow."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gesturelab.core.errors import InputError
from gesturelab.core.files import check_count


def read_parquet(
    path: Path, is_text: Callable[[str], bool] | None = None
) -> tuple[list[str], np.ndarray, dict[int, np.ndarray]]:
    """The names, the numbers, and the columns of text. Dates are both text and seconds."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_count(file.metadata.num_rows * file.metadata.num_columns)
            table = file.read(use_threads=False)
        names = ["" if name.startswith("__index_level") else name for name in table.column_names]
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"not a whole Parquet file ({error})") from None
    if table.num_rows == 0:
        raise InputError("its table is empty")
    numbers = np.full((table.num_rows, len(names)), np.nan)
    words = {}
    for i, column in enumerate(table.columns):
        if pyarrow.types.is_nested(column.type):
            raise InputError(f"its column {names[i]} holds lists: give each number a column")
        values = column.to_numpy()
        if values.dtype.kind in "mM":
            numbers[:, i] = (values - values[0]) / np.timedelta64(1, "s")
            words[i] = values.astype(str)
        elif values.dtype.kind in "biuf" and not (is_text and is_text(names[i])):
            numbers[:, i] = values
        else:
            words[i] = np.array(["" if cell is None else str(cell) for cell in column.to_pylist()])
    return names, numbers, words
