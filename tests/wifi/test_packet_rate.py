import numpy as np
import pytest
from captures import read_log

from gesturelab.sensors.wifi.timing import packet_rate


def bursts(size, count, mean_hz):
    return (np.arange(count)[:, None] * size / mean_hz + np.arange(size) * 0.0005).ravel()


@pytest.mark.parametrize(("size", "count"), [(2, 99), (3, 50), (10, 20), (25, 8), (25, 3), (99, 5)])
def test_bursts_have_their_mean_rate(size, count):
    stamps = bursts(size, count, 25)
    assert packet_rate(stamps) == pytest.approx((len(stamps) - 1) / stamps[-1])


@pytest.mark.parametrize("gaps", [[], [100], [100, 200]])
def test_jitter_lost_packets_and_rare_gaps_leave_an_even_rate(gaps):
    stamps = np.arange(300) / 100 + np.random.default_rng(0).normal(0, 0.0005, 300)
    for gap in gaps:
        stamps[gap:] += 3
    assert packet_rate(np.delete(stamps, [7, 50, 51, 250])) == pytest.approx(100, rel=0.02)


def test_a_rare_gap_does_not_lower_the_rate_of_bursts():
    stamps = bursts(10, 30, 100)
    stamps[150:] += 3
    assert packet_rate(stamps) == pytest.approx(100, rel=0.08)


def test_few_or_equal_stamps():
    assert packet_rate(np.array([])) is packet_rate(np.ones(1)) is packet_rate(np.ones(9)) is None
    assert packet_rate(np.array([0, 0.5])) == 2


def test_a_real_raspberry_pi_in_bursts(formats):
    capture = read_log((formats / "nexmon/example_43455c0.pcap").read_bytes())
    assert capture.rate == pytest.approx(109, abs=1)
