from dataclasses import replace

import numpy as np
import pytest
from helpers import settings

import gesturelab
from gesturelab.sensors.wifi import legacy
from gesturelab.sensors.wifi.features.channel import clean_channel
from gesturelab.sensors.wifi.simulator import WAVELENGTHS, Room, measured


def room(environment="clear"):
    return Room(
        settings("wifi", {"simulator.environment": environment}).simulator, np.random.default_rng(0)
    )


def receding(wavelengths, steps=400):
    """The channel while a reflector behind the sender lengthens its path by this much."""
    x = -2 - np.linspace(0, wavelengths * WAVELENGTHS[15] / 2, steps, endpoint=False)
    return room().static + room().echo(np.c_[x, 0 * x, 0 * x], 0.5)


def test_a_path_that_grows_by_one_wavelength_gives_one_amplitude_cycle():
    amplitude = np.abs(receding(7)[:, 1, 15])
    assert np.abs(np.fft.rfft(amplitude - amplitude.mean())).argmax() == 7


def test_a_larger_obstacle_lets_less_through():
    power = [
        np.mean(np.abs(room(name).static) ** 2) for name in ("clear", "computer_case", "blackboard")
    ]
    assert power == sorted(power, reverse=True)


@pytest.mark.parametrize("direction", [1, -1])
def test_the_doppler_shift_survives_the_cards_phase_faults(direction, tmp_path):
    log = measured(receding(20)[::direction], np.arange(400) / 100, 0, np.random.default_rng(1))
    (tmp_path / "a.dat").write_bytes(log)
    h = clean_channel(gesturelab.read(tmp_path / "a.dat"))
    power = (np.abs(np.fft.fft(h - h.mean(axis=0), axis=0)) ** 2).sum(axis=(1, 2))
    assert np.fft.fftfreq(len(h), 1 / 50)[power.argmax()] == pytest.approx(-5 * direction, abs=0.3)


def test_the_default_features_ignore_gain_and_the_cards_phase(simulated):
    dataset = simulated("wifi")
    capture, rng = gesturelab.read(dataset.root / dataset.rows[0]["file"]), np.random.default_rng(0)
    packets = len(capture.values)
    gain = rng.uniform(1, 9, (packets, 1, 1, 1)) * np.exp(6j * rng.random((packets, 1, 1, 1)))
    other = replace(
        capture,
        values=(capture.values * gain * 1j ** rng.integers(0, 4, (packets, 1, 3, 1))).astype("c8"),
    )
    for a, b in zip(*(legacy.extract(one).values() for one in (capture, other)), strict=True):
        np.testing.assert_allclose(a, b, atol=0.02)


@pytest.mark.parametrize("sensor", ["wifi", "acoustic", "skeleton"])
def test_a_simulated_still_start_says_nothing_about_the_label(sensor, trained):
    metrics = trained(sensor).metrics
    assert metrics["control_onset"] < metrics["chance"] + 0.2 < metrics["accuracy"]
