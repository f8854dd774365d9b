"""Undo an ESP32's gain control, which scales whole packets and so hides a body's shadow."""

import math

import numpy as np


class Gain:
    """Follows the gain of one sender's packets: how far their power lies above their RSSI.

    It changes in steps. Between two steps the values keep their own level, which is finer than
    the RSSI. The logged gains say when it steps, but not by how much: some firmwares have undone
    them already. A log that states no gain is left as it is, since its RSSI alone is too rough to
    tell a step from noise.
    """

    def __init__(self) -> None:
        self._first_db: float | None = None
        self._now_db = 0.0
        self._logged: tuple[str, ...] = ()

    def undone(self, csi: np.ndarray, rssi: int | None, logged: tuple[str, ...]) -> np.ndarray:
        """Return the values as the first packet's gain would give them.

        `logged` are any gain cells.
        """
        if rssi is not None and -128 <= rssi < 0:
            self._follow(10 * math.log10(np.mean(np.abs(csi) ** 2) + 1e-12) - rssi, logged)
        if self._first_db is None:
            return csi
        return csi * np.float32(10 ** ((self._first_db - self._now_db) / 20))

    def _follow(self, gain_db: float, logged: tuple[str, ...]) -> None:
        if self._first_db is None:
            self._first_db = self._now_db = gain_db
        if self.has_stepped(gain_db - self._now_db, logged):
            self._now_db = gain_db
        self._logged = logged

    def has_stepped(self, change_db: float, logged: tuple[str, ...]) -> bool:
        return logged != self._logged
