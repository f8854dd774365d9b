"""Damaged logs give a capture or an InputError, and streams go on past the damage."""

import base64
import io
import tracemalloc
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from captures import (
    atheros,
    esp32_log,
    feitcsi,
    intel,
    nexmon,
    nexmon_frames,
    pcap,
    pcapng,
    picoscenes,
    random_csi,
    read_log,
    stream_log,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gesturelab import InputError
from gesturelab.sensors.wifi.formats import captures


def numbers(count, width):
    return random_csi(count, width).imag.astype(np.int8)


LOGS = {  # of so many packets
    "intel": lambda count: intel(random_csi(count, 30, 3, 1)),
    "atheros": lambda count: atheros(random_csi(count, 56, 2, 1)),
    "nexmon": lambda count: nexmon(random_csi(count, 64)),
    "plus header": lambda count: pcap(nexmon_frames(random_csi(count, 64), header=44)),
    "pcapng": lambda count: pcapng(nexmon_frames(random_csi(count, 64))),
    "feitcsi": lambda count: feitcsi(random_csi(count, 56, 2, 1)),
    "picoscenes 5300": lambda count: picoscenes(random_csi(count, 30, 2, 1), 0x5300, 2),
    "picoscenes 9300": lambda count: picoscenes(random_csi(count, 56, 2, 1), 0x9300),
    "picoscenes AX": lambda count: picoscenes(random_csi(count, 56, 2, 1), 0x2100, 4, 2),
    "esp32": lambda count: esp32_log(numbers(count, 128), 24, 128),
    "esp32 12 bits": lambda count: esp32_log(numbers(count, 106) % 16, 14, 106),
    "esp32 base64": lambda count: esp32_log(
        [base64.b64encode(row).decode() for row in numbers(count, 104)], 29, 104
    ),
}
SHORT_LOGS = {name: write(8) for name, write in LOGS.items()}
PLACES = st.integers(0, 300) | st.integers(0, 10_000)  # headers matter most
PATCHES = st.lists(st.tuples(PLACES, st.binary(min_size=1, max_size=4)), max_size=6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", LOGS)
@settings(max_examples=60)
@given(PATCHES, st.none() | PLACES)
def test_a_mutated_log(name, patches, length):
    log = bytearray(SHORT_LOGS[name])
    for place, patch in patches:
        log[place % len(log) : place % len(log) + len(patch)] = patch
    log = bytes(log[:length])
    if not (format := captures.detect(log)):
        return
    tracemalloc.start()
    try:
        with suppress(InputError):
            assert np.isfinite(captures.read(format, io.BytesIO(log)).values).all()
        with suppress(InputError):
            assert all(piece.values.size for piece in captures.stream(format, io.BytesIO(log)))
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", LOGS)
def test_a_stream_goes_on_past_long_damage(name):
    log, before = LOGS[name](120), LOGS[name](70)
    noise = np.random.default_rng(0).bytes(70_000) + b"\n"
    at = len(before) + 100  # inside packet 70
    pieces = list(stream_log(log[:at] + noise + log[at + 30 :]))
    whole = read_log(log)
    values = np.concatenate([piece.values for piece in pieces])
    assert len(values) in (119, 120)  # noise in place of values cannot be seen
    assert_array_equal(values[:70], whole.values[:70])
    assert_array_equal(values[-49:], whole.values[-49:])
    assert pieces[-1].stamps[-1] == pytest.approx(whole.stamps[-1], abs=1e-5)
    assert sum(piece.skipped.get("damaged", 0) for piece in pieces)


@pytest.mark.parametrize("name", ["intel", "atheros", "nexmon", "feitcsi", "picoscenes AX"])
def test_a_record_that_has_lost_bytes_is_skipped_alone(name):
    log, end = LOGS[name](9), len(LOGS[name](4))
    capture = read_log(log[: end - 60] + log[end - 10 :])
    assert_array_equal(capture.values, np.delete(read_log(log).values, 3, axis=0))
    assert capture.skipped == {"damaged": 1}


def test_a_stream_counts_all_that_it_skips_in_constant_memory():
    rows = LOGS["esp32"](60).splitlines(keepends=True)
    damage = b"CSI_DATA,1,2,[3\n" * 5000
    log = b"".join([damage, *rows[:55], damage, *rows[55:], damage])
    tracemalloc.start()
    skipped = sum((Counter(piece.skipped) for piece in stream_log(log)), Counter())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert skipped == {"damaged": 15_000} and peak < 300_000


@pytest.mark.parametrize("at", [48, 49, 50, 54, 55])
@pytest.mark.parametrize("leap_us", [30_000_000, -30_000_000])
def test_a_stray_stamp_at_the_edge_of_a_piece(at, leap_us):
    csi = random_csi(1, 30, 1, 1)
    log = b"".join(intel(csi, 10**8 + 10_000 * i + leap_us * (i == at)) for i in range(70))
    stamps = np.concatenate([piece.stamps for piece in stream_log(log)])
    assert_allclose(stamps - stamps[0], np.arange(70) / 100, atol=1e-6)


def test_a_stream_keeps_time_after_a_reboot():
    csi = random_csi(60, 30, 1, 1)
    pieces = list(stream_log(intel(csi, 10**8) + intel(csi)))
    assert_allclose(np.diff(np.concatenate([piece.stamps for piece in pieces])), 0.01, atol=1e-6)
    assert sum(sum(piece.skipped.values()) for piece in pieces) == 1


def test_a_ruined_file_is_refused_before_its_end():
    file = io.BytesIO(LOGS["esp32"](5) + b"CSI_DATA,1,2,[3\n" * 100_000)
    with pytest.raises(InputError, match="packets are damaged"):
        captures.read("esp32", file)
    assert file.tell() < 100_000
