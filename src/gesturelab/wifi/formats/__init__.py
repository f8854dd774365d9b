"""Capture formats. Each module turns a stream into packets, which `readers` assembles.

csiread decodes the values, but trusts every length in a file and can crash on a damaged one. So
the records are framed and checked here, and csiread is handed one sound record at a time.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np


class Packet(NamedTuple):
    csi: np.ndarray  # subcarriers × receive × transmit antennas
    microseconds: float  # by the card's clock
    sender: Hashable = None


# Records yield packets, and in place of each unusable one the reason.
Packets = Iterator[Packet | str]
DAMAGED, CUT_SHORT = "damaged", "cut short"


def records(
    file: BinaryIO, header: int, length: Callable[[bytes], int | None]
) -> Iterator[bytes | str]:
    """Split a stream into records; `length(first bytes)` is None where none can start.

    After damage, the search for the next record goes on byte by byte, for a limited distance.
    """
    head, lost = b"", 0
    while True:
        head += file.read(header - len(head))
        if len(head) < header:
            if head or lost:
                yield DAMAGED if lost else CUT_SHORT
            return
        size = length(head)
        if size is None:
            head, lost = head[1:], lost + 1
            if lost > 2**16:
                yield from [DAMAGED] * (lost // header)
                return
            continue
        if lost:
            yield DAMAGED
        record = head + file.read(max(size - header, 0))
        if len(record) < size:
            yield CUT_SHORT
            return
        yield record[:size]
        head, lost = record[size:], 0
