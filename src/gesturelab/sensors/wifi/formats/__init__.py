"""Read capture formats. Each module turns a stream into packets, which `captures` assembles.

No length in a file is trusted. csiread trusts them all and can crash on a damaged file, so where
it decodes the values, it is handed one checked record at a time.
"""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

DAMAGED, CUT_SHORT, EMPTY = "damaged", "cut short", "empty"


class Kind(NamedTuple):
    """Holds what all packets of one capture have in common."""

    shape: tuple[int, ...]  # subcarriers × receive × transmit antennas
    sender: Hashable = None
    antennas: tuple[int, ...] = ()  # which of the card's antennas received, if that can change
    encoding: str = ""  # of the values, if the format has several

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Packet(NamedTuple):
    csi: np.ndarray | bytes  # bytes, in a format that decodes many packets in one step
    microseconds: float  # by the card's clock
    kind: Kind


class Unreadable(str):
    """Says why a sound record cannot be used, and what to do.

    If most say so, the log is refused.
    """


# A format yields packets, and in place of each unusable one the reason.
Packets = Iterator[Packet | str]
