"""Read the rows and columns of serial logs from ESP32-CSI-Tool and Espressif's esp-csi."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
from gesturelab.sensors.wifi.formats.esp32_gain import Gain

MAX_ROW_CHARACTERS = 2**16  # real rows have under 4,000
_MARK = "csi_data"  # a row's first cell
_VALUES = "[]"  # stands for a row's list of values, whose separators are not those of its cells
_ROW = re.compile(
    rb"""csi_data['"]?\s*[,;\t|][^\n]{0,400}(\[|[a-z0-9+/]{64}|(-?\d+[ ,;\t]+){16})"""
)
_CLOCK_NAME, _VALUES_NAME = b"local_timestamp", re.compile(rb"\b(csi_)?data\b")
_BOOT = re.compile(rb"rst:0x\w+ \(\w+\),boot:0x")  # boot messages can fill the head of a pipe
_LIST = re.compile(r"\[([-+\d\s.,;|\"'e]*)\]", re.IGNORECASE)
_BARE_LIST = re.compile(r"(?:-?[\d.]+[ ,]+){15,}-?[\d.]+[ ,]*")  # a cell of values
_BARE_LIST_IN_QUOTES = re.compile(f'"{_BARE_LIST.pattern}"')
_ONE_CELL = re.compile(  # a spreadsheet or csv.writer has quoted the whole row
    r'(?:^|[,;\t])"([^"]{0,400}(?:csi_data|local_timestamp)[,;\t].*)"', re.IGNORECASE
)
_ADDRESS = re.compile(r"(?:[0-9a-f]{1,2}:){5}[0-9a-f]{1,2}")
_THOUSANDS = re.compile(r"-?\d{1,3}([,.' \xa0\u202f]\d{3})+")


class _Columns(NamedTuple):
    """Holds the places of the cells that are read."""

    clock: int
    length: int | None  # bytes that the card measured
    values: int
    rssi: int | None = 3
    gains: tuple[int, ...] = ()  # of the amplifier and of the Fourier transform
    is_radar: bool = False


class Row(NamedTuple):
    cells: list[str]
    values: str | None  # the list of numbers, or None if a cell holds them in base64
    columns: _Columns


# With no header, the place of the values tells the firmware.
_C5_AND_C6 = _Columns(9, 12, 14, gains=(6, 7))
_CSI_TOOL = _Columns(18, 24, 25)
_FIRMWARES = {
    14: _C5_AND_C6,
    24: _Columns(18, 22, 24),  # esp-csi
    25: _CSI_TOOL,
    27: _Columns(21, 25, 27, rssi=6, is_radar=True),
    29: _Columns(21, 27, 29, rssi=6, gains=(25, 26), is_radar=True),
}


def recognises(head: bytes) -> bool:
    return has_rows(head) or bool(_BOOT.search(head.lower()))


def has_rows(head: bytes) -> bool:
    """Return whether the text holds a row of CSI, or the header of such rows."""
    return bool(_ROW.search(head.lower())) or any(map(is_header, head.splitlines()))


def is_header(line: bytes) -> bool:
    return _CLOCK_NAME in line.lower() and bool(_VALUES_NAME.search(line.lower()))


def packets(file: BinaryIO) -> Packets:
    return packets_of(rows_in(file))


def packets_of(rows: Iterable[Row | str], gain: type[Gain] = Gain) -> Packets:
    gains: dict[Kind, Gain] = defaultdict(gain)
    for row in rows:
        yield row if isinstance(row, str) else _packet(row, gains)


def rows_in(file: BinaryIO) -> Iterator[Row | str]:
    """Yield each row of CSI, or the reason why it cannot be used."""
    header: list[str] = []
    for line in stream_lines(file):
        cells, values = _split(line[:MAX_ROW_CHARACTERS].replace("−", "-"))
        names = [re.sub("[ _]", "", cell.lower()) for cell in cells] if values is None else []
        if "localtimestamp" in names:
            header = names
            continue
        if values is None:
            cells, values = _without_brackets(cells, header)
        if sum(map(bool, cells)) <= 2:
            continue  # a title, or a boot message
        if _MARK in line.lower() or (header and _place_of_values(cells, values) is not None):
            yield _row(cells, values, header)


def _split(line: str) -> tuple[list[str], str | None]:
    """Return a line's cells, and its list of values if it has one."""
    if whole_row := _ONE_CELL.search(line):
        line = whole_row[1].replace('""', '"')
    values = max(_LIST.findall(line), key=len, default=None)  # a prompt can be in brackets too
    if values is not None:
        before, _, after = line.rpartition(f"[{values}]")
        line = before + _VALUES + after
    separator = max(",;\t|", key=_BARE_LIST_IN_QUOTES.sub("", line).count)
    try:
        [cells] = csv.reader([line.strip("\r\n")], delimiter=separator, skipinitialspace=True)
    except csv.Error:
        return [], None
    return [cell.strip().strip("\"'") for cell in cells], values


def _without_brackets(cells: list[str], header: list[str]) -> tuple[list[str], str | None]:
    """Return the cells and the values, if one cell lists those, or if each has its own cell."""
    for place, cell in enumerate(cells):
        if _BARE_LIST.fullmatch(cell):
            return [*cells[:place], _VALUES, *cells[place + 1 :]], cell
    count = max((place + 1 for place, cell in enumerate(cells) if cell), default=0)
    places = [place for place in _places_named_data(header) if not any(header[place + 1 :])]
    for place, columns in _FIRMWARES.items():
        length = _integer(cells[columns.length or 0]) if place < count else None
        is_cut = columns == _CSI_TOOL and length in (256, 384)  # it can print only the first 128
        if count - place == length or (is_cut and count - place == 128):
            places.append(place)
    if places and count - places[0] >= esp32_values.MIN_NUMBERS:
        return [*cells[: places[0]], _VALUES], " ".join(cells[places[0] :])
    return cells, None


def _row(cells: list[str], values: str | None, header: list[str]) -> Row | str:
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
    return Row(cells, values, columns)


def _packet(row: Row, gains: dict[Kind, Gain]) -> Packet | str:
    cells, values, columns = row
    microseconds = _integer(cells[columns.clock])
    if microseconds is None:
        return DAMAGED
    length = None if columns.length is None else _integer(cells[columns.length])
    if values is None:
        csi = esp32_values.from_base64(cells[columns.values], length)
    else:
        is_csi_tool = columns[:3] == _CSI_TOOL[:3]
        csi = esp32_values.from_list(values, length, is_csi_tool, trimmed=columns.is_radar)
    if isinstance(csi, str):
        return csi
    if not csi.any():
        return EMPTY
    address = _ADDRESS.search(" ".join(cells).lower())
    kind = Kind((len(csi), 1, 1), address and address.group(), encoding=csi.dtype.kind)
    if columns.rssi is not None:
        logged = tuple(cells[place] for place in columns.gains)
        csi = gains[kind].undone(csi, _integer(cells[columns.rssi]), logged)
    # Some firmwares print the clock signed.
    return Packet(csi[:, None, None], microseconds % 2**32, kind)


def _place_of_values(cells: list[str], values: str | None) -> int | None:
    for place, cell in enumerate(cells):
        if esp32_values.BASE64.fullmatch(cell) if values is None else cell.startswith(_VALUES):
            return place
    return None


def _places_named_data(header: list[str]) -> list[int]:
    return [place for place, name in enumerate(header) if name in ("data", "csidata")]


def _named_columns(header: list[str], place: int, width: int) -> _Columns | None:
    """Return the columns that the header names, if it fits a row that has its values at `place`."""
    if place not in _places_named_data(header) or header.index("localtimestamp") >= width:
        return None
    places = {name: header.index(name) for name in header[:width]}
    return _Columns(
        places["localtimestamp"],
        places.get("len"),
        place,
        places.get("rssi"),
        gains=tuple(places[name] for name in ("agcgain", "fftgain") if name in places),
        is_radar="taget" in places,  # as esp-radar spells it
    )


def _integer(cell: str) -> int | None:
    """Parse a whole number, also as a spreadsheet writes it."""
    if _THOUSANDS.fullmatch(cell):
        cell = re.sub(r"[^-\d]", "", cell)
    try:
        return int(float(cell.replace(",", ".")))
    except (ValueError, OverflowError):
        return None
