"""`dataset.exclude`: a text file that names a recording to leave out on each line."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from gesturelab.core.errors import InputError, error_context
from gesturelab.core.files import read_text
from gesturelab.data.folder import loosely
from gesturelab.data.index import Dataset, name_of


def without_listed(dataset: Dataset, listing: str | Path | None) -> Dataset:
    """A name is as `audit` prints it, or any path to the file. One that fits no row is refused."""
    if listing is None:
        return dataset
    places = defaultdict(set)
    for i, row in enumerate(dataset.rows):
        for name in (row["file"], name_of(row)):
            places[loosely(name)].add(i)
            places[loosely((dataset.root / name).resolve().as_posix())].add(i)

    left_out: set[int] = set()
    with error_context(f"dataset.exclude={listing}"):
        for number, name in _names(Path(listing)):
            spellings = (Path(name).as_posix(), Path(name).resolve().as_posix())
            found = places.get(loosely(spellings[0])) or places.get(loosely(spellings[1]))
            if not found:
                raise InputError(
                    f"line {number}: {name} is no recording of {dataset.name}. Give one name a "
                    f"line, such as {name_of(dataset.rows[0])}"
                )
            left_out |= found
        if len(left_out) == len(dataset.rows):
            raise InputError("it lists every recording: list only those to leave out")
    rows = [row for i, row in enumerate(dataset.rows) if i not in left_out]
    note = f"Left out, as {Path(listing).name} asks: {len(left_out)} of the recordings."
    return replace(dataset, rows=rows, notes=(*dataset.notes, note))


def _names(listing: Path) -> list[tuple[int, str]]:
    """Return the names by line number. A spreadsheet may add quotes, empty cells and a header."""
    is_empty = listing.is_file() and listing.stat().st_size == 0
    lines = [] if is_empty else read_text(listing).splitlines()
    names = (line.strip(" \t,;").strip('"').replace("\\", "/") for line in lines)
    return [
        (number, name)
        for number, name in enumerate(names, 1)
        if name and not name.startswith("#") and name.lower() != "file"
    ]
