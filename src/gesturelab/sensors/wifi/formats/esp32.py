"""Serial logs of ESP32-CSI-Tool and of Espressif's esp-csi: their rows and columns."""

import csv
import re
from typing import BinaryIO, NamedTuple

from gesturelab.io.tables import stream_lines
from gesturelab.sensors.wifi.formats import (
    DAMAGED,
    EMPTY,
    Kind,
    Packet,
    Packets,
    Unreadable,
    esp32_values,
)

MAX_ROW_CHARACTERS = 2**16  # real rows have under 4,000
_MARK = "csi_data"  # a row's first cell
_VALUES = "[]"  # stands for a row's list of values, whose separators are not those of its cells
_ROW = re.compile(rb"""csi_data['"]?\s*[,;\t|][^\n]{0,400}(\[|[a-z0-9+/]{64})""")
_CLOCK_NAME, _VALUES_NAME = b"local_timestamp", re.compile(rb"\b(csi_)?data\b")
_BOOT = re.compile(rb"rst:0x\w+ \(\w+\),boot:0x")  # boot messages can fill the head of a pipe
_LIST = re.compile(r"\[([-+\d\s.,;|\"'e]*)\]", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:[0-9a-f]{1,2}:){5}[0-9a-f]{1,2}")
_THOUSANDS = re.compile(r"-?\d{1,3}([,.' \xa0\u202f]\d{3})+")


class _Columns(NamedTuple):
    """The places of the cells that are read."""

    clock: int
    length: int | None  # bytes that the card measured
    values: int


# With no header, the place of the values tells the firmware.
_C5_AND_C6 = _Columns(9, 12, 14)
_CSI_TOOL = _Columns(18, 24, 25)
_FIRMWARES = {
    14: _C5_AND_C6,
    24: _Columns(18, 22, 24),  # esp-csi
    25: _CSI_TOOL,
    27: _Columns(21, 25, 27),  # esp-radar
    29: _Columns(21, 27, 29),  # esp-radar, with gains
}


def recognises(head: bytes) -> bool:
    head = head.lower()
    if _ROW.search(head) or _BOOT.search(head):
        return True
    return any(_CLOCK_NAME in line and _VALUES_NAME.search(line) for line in head.splitlines())


def packets(file: BinaryIO) -> Packets:
    header: list[str] = []
    for line in stream_lines(file):
        cells, values = _split(line[:MAX_ROW_CHARACTERS].replace("−", "-"))
        names = [re.sub("[ _]", "", cell.lower()) for cell in cells] if values is None else []
        if "localtimestamp" in names:
            header = names
        elif sum(map(bool, cells)) <= 2:
            continue  # a title, or a boot message
        elif _MARK in line.lower() or (header and _place_of_values(cells, values) is not None):
            yield _packet(cells, values, header)


def _split(line: str) -> tuple[list[str], str | None]:
    """A line's cells, and its list of values if it has one."""
    values = max(_LIST.findall(line), key=len, default=None)  # a prompt can be in brackets too
    if values is not None:
        before, _, after = line.rpartition(f"[{values}]")
        line = before + _VALUES + after
    separator = max(",;\t|", key=line.count)
    try:
        [cells] = csv.reader([line.strip("\r\n")], delimiter=separator, skipinitialspace=True)
    except csv.Error:
        return [], None
    return [cell.strip().strip("\"'") for cell in cells], values


def _packet(cells: list[str], values: str | None, header: list[str]) -> Packet | str:
    marks = [i for i, cell in enumerate(cells) if _MARK in cell.lower()]
    place = _place_of_values(cells, values)
    if place is None or len(marks) > 1:
        return DAMAGED
    columns = _named_columns(header, place, len(cells))
    if columns is None:
        start = marks[0] if marks and marks[0] < place else 0  # a logger can add columns before it
        cells, place = cells[start:], place - start
        columns = _FIRMWARES.get(place)
        # esp-csi's logger writes the long header over the short rows of the C5 and C6.
        if header and columns != _C5_AND_C6 and place not in _places_named_data(header):
            return Unreadable(
                f"its ESP32 rows have {place} columns before the values, which does not fit its "
                "header row: correct or delete that row"
            )
    if columns is None:
        return Unreadable(
            f"ESP32 rows with {place} columns before the values are from an unknown firmware: "
            "add a header row that names local_timestamp and data"
        )
    microseconds = _integer(cells[columns.clock])
    if microseconds is None:
        return DAMAGED
    length = None if columns.length is None else _integer(cells[columns.length])
    if values is None:
        csi = esp32_values.from_base64(cells[place], length)
    else:
        csi = esp32_values.from_list(values, length, csi_tool=columns == _CSI_TOOL)
    if isinstance(csi, str):
        return csi
    address = _ADDRESS.search(" ".join(cells).lower())
    kind = Kind((len(csi), 1, 1), address and address.group(), encoding=csi.dtype.kind)
    # Some firmwares print the clock signed.
    return Packet(csi[:, None, None], microseconds % 2**32, kind) if csi.any() else EMPTY


def _place_of_values(cells: list[str], values: str | None) -> int | None:
    for place, cell in enumerate(cells):
        if esp32_values.BASE64.fullmatch(cell) if values is None else cell.startswith(_VALUES):
            return place
    return None


def _places_named_data(header: list[str]) -> list[int]:
    return [place for place, name in enumerate(header) if name in ("data", "csidata")]


def _named_columns(header: list[str], place: int, width: int) -> _Columns | None:
    """The columns that the header names, if it fits a row that has its values at `place`."""
    if place not in _places_named_data(header) or header.index("localtimestamp") >= width:
        return None
    length = header.index("len") if "len" in header[:width] else None
    return _Columns(header.index("localtimestamp"), length, place)


def _integer(cell: str) -> int | None:
    """A whole number, also as a spreadsheet writes it."""
    if _THOUSANDS.fullmatch(cell):
        cell = re.sub(r"[^-\d]", "", cell)
    try:
        return int(float(cell.replace(",", ".")))
    except (ValueError, OverflowError):
        return None
