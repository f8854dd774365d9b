"""Serial logs of ESP32-CSI-Tool and of Espressif's esp-csi."""

import re
from typing import BinaryIO

import numpy as np

from gesturelab.base.errors import InputError
from gesturelab.formats.tables import stream_lines
from gesturelab.wifi.formats import DAMAGED, Packet, Packets

ROW = re.compile(rb'csi_data"?\s?[,;\t][^\n]{0,400}\[', re.IGNORECASE)
# With no header, the number of columns before the values tells the firmware, and so which column
# is local_timestamp: ESP32-CSI-Tool, esp-csi, and esp-csi on the C5 and C6.
_CLOCK_COLUMN = {25: 18, 24: 18, 14: 9}
_ADDRESS = re.compile(r"(?:[0-9a-f]{1,2}:){5}[0-9a-f]{1,2}")


def packets(file: BinaryIO) -> Packets:
    header: list[str] = []
    strange, read = 0, False
    for line in stream_lines(file):
        line = line.lower().replace('"', "")
        before, bracket, after = line.rpartition("[")
        cells = [cell.strip() for cell in re.split("[,;\t]", before if bracket else line)]
        if "local_timestamp" in cells:
            header = cells
        elif "csi_data" in line and len(cells) > 2:
            if "]" not in after or not bracket or line.count("csi_data") > 1:
                yield DAMAGED
                continue
            columns = len(cells) - 1
            clock = _CLOCK_COLUMN.get(columns)
            if header:
                named = [name in ("data", "csi_data") for name in header[columns : columns + 1]]
                clock = header.index("local_timestamp") if any(named) else None
            if clock is None:
                strange = columns
                yield DAMAGED
                continue
            read = True
            yield _packet(cells[clock % len(cells)], after.partition("]")[0], before)
    if strange and not read:
        raise InputError(
            f"ESP32 rows with {strange} columns before the values are from an unknown firmware: "
            "add a header row that names local_timestamp and data"
        )


def _packet(clock: str, values: str, columns: str) -> Packet | str:
    try:
        pairs = np.array(values.replace(",", " ").split(), dtype=np.int16).reshape(-1, 2)
        microseconds = int(float(clock)) % 2**32  # some firmwares print it signed
    except (ValueError, OverflowError):
        return DAMAGED
    if len(pairs) < 8:
        return DAMAGED
    csi = (pairs[:, 1] + 1j * pairs[:, 0]).astype(np.complex64)  # imaginary part first
    csi[:2] = 0  # the first four bytes are a header, not a measurement, on the original ESP32
    address = _ADDRESS.search(columns)
    return Packet(csi[:, None, None], microseconds, address and address.group())
