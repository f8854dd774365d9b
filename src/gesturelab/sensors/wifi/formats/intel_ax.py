"""Decode the values of an Intel AX200 or AX210, which FeitCSI and PicoScenes store as they come."""

import numpy as np

VALUE_BYTES = 4  # a real and an imaginary part of 16 bits
MAX_ANTENNAS = 4  # on either side
# At 160 MHz, some firmwares put filler between the two halves. By the count that includes it:
_FILLER = {498: np.s_[242:256], 2020: np.s_[996:1024]}
# The places of the pilots below the centre, by the count of subcarriers. The rest mirror them.
_PILOTS = {
    52: [5, 19],
    56: [7, 21],
    114: [5, 33, 47],
    242: [19, 47, 83, 111],
    484: [19, 47, 83, 111, 130, 158, 194, 222],
}
_WIFI_6_PILOTS = {
    242: [6, 32, 74, 100],
    484: [6, 32, 74, 100, 140, 166, 208, 234],
    996: [32, 100, 166, 234, 274, 342, 408, 476],
    1992: [32, 100, 166, 234, 274, 342, 408, 476, 519, 587, 653, 721, 761, 829, 895, 963],
}
MAX_SUBCARRIERS = 2048  # the size of the Fourier transform at 160 MHz


def packed_size(subcarriers: int, receive: int, transmit: int) -> int | None:
    """Return the bytes that such values take, or None if no card gives that shape."""
    antennas = 0 < receive <= MAX_ANTENNAS and 0 < transmit <= MAX_ANTENNAS
    if not antennas or not min(_PILOTS) <= subcarriers <= MAX_SUBCARRIERS:
        return None
    return VALUE_BYTES * subcarriers * receive * transmit


def unpack(data: bytes, subcarriers: int, receive: int, transmit: int, wifi_6: bool) -> np.ndarray:
    """Return subcarriers × receive × transmit values.

    The card does not measure pilots, so they are 0.
    """
    csi = np.frombuffer(data, "<i2").astype(np.float32).view(np.complex64)
    csi = csi.reshape(receive, transmit, subcarriers).transpose(2, 0, 1)
    if subcarriers in _FILLER:
        csi = np.delete(csi, _FILLER[subcarriers], axis=0)
    pilots = (_WIFI_6_PILOTS if wifi_6 else _PILOTS).get(len(csi), [])
    csi[pilots] = 0
    csi[::-1][pilots] = 0
    return csi
