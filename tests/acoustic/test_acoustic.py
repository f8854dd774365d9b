import io
import struct

import numpy as np
import pytest
import soundfile
from helpers import recipe, settings, split
from scipy import signal

import gesturelab
from gesturelab import InputError
from gesturelab.core.cache import DiskCache
from gesturelab.features.extraction import extract
from gesturelab.features.requests import Wanted
from gesturelab.sensors.acoustic import simulator
from gesturelab.sensors.acoustic.features.doppler import SPEEDS, doppler
from gesturelab.sensors.acoustic.features.noise import music, prepare
from gesturelab.sensors.acoustic.formats import readers
from gesturelab.sensors.acoustic.paper.spectrogram import spectrogram
from gesturelab.sensors.acoustic.recording import Clip
from gesturelab.sensors.acoustic.settings import Stft


def tone(hz=19_000, rate=44_100, seconds=1.0):
    t = np.arange(round(rate * seconds)) / rate
    noise = np.random.default_rng(0).normal(0, 1e-3, len(t))
    return Clip((0.3 * np.sin(2 * np.pi * hz * t) + noise).astype("f4"), rate)


@pytest.mark.parametrize(
    ("window", "overlap", "nfft"),
    [(500, None, None), (4096, None, None), (501, 130, 777), (256, 0, 256)],
)
def test_the_spectrogram_is_scipys(window, overlap, nfft):
    clip, stft = tone(), Stft(window=window, overlap=overlap, nfft=nfft)
    hz, _, z = signal.stft(
        clip.values[8820:],
        44_100,
        "hann",
        window,
        window - stft.hop,
        stft.length,
        boundary=None,
        padded=False,
    )
    near = np.abs(hz - 19_000) <= 200
    ours = spectrogram(clip, 19_000, stft)
    np.testing.assert_allclose(ours[0], hz[near])
    np.testing.assert_allclose(ours[1], np.abs(z[near]).T, atol=1e-6)


def test_the_papers_overlap_and_nfft_follow_from_its_window():
    stft = settings("acoustic").stft
    assert (stft.window, stft.window - stft.hop, stft.length) == (500, 475, 2048)
    with pytest.raises(InputError, match=r"acoustic\.stft: overlap=500 must be below"):
        settings("acoustic", {"stft.overlap": 500})


@pytest.mark.parametrize(("hz", "rate"), [(16_000.5, 44_100), (19_003, 48_000), (21_000, 96_000)])
def test_the_tone_is_found_under_louder_music(hz, rate):
    clip = Clip(0.05 * tone(hz, rate).values + music(rate)[:rate], rate)
    assert clip.tone() == pytest.approx(hz, abs=1)


def test_no_tone_is_refused_with_its_cause():
    for samples in (music(44_100)[:90_000], np.zeros(90_000, "f4"), tone(5000).values):
        with pytest.raises(InputError, match="noise suppression or a lossy codec"):
            Clip(samples, 44_100).tone()
    assert tone(5000).tone(5010) == pytest.approx(5000, abs=1)


def test_a_tone_that_starts_late_on_one_channel():
    hiss = np.random.default_rng(1).normal(0, 1e-4, (132_300, 2))
    hiss[-44_100:, 1] += tone().values
    soundfile.write(file := io.BytesIO(), hiss, 44_100, format="WAV")
    pieces = readers.stream(io.BytesIO(file.getvalue()))
    clip = Clip(np.concatenate([piece.values for piece in pieces]), 44_100)
    assert clip.tone() == pytest.approx(19_000, abs=1)


def test_resampling_keeps_a_tone_near_the_top():
    clip = tone(20_000, 48_000).at_rate(44_100)
    assert clip.tone() == pytest.approx(20_000, abs=1)
    assert clip.values.std() == pytest.approx(0.3 / 2**0.5, rel=0.15)


@pytest.mark.parametrize(
    ("format", "subtype"),
    [("WAV", "PCM_16"), ("WAVEX", "PCM_24"), ("WAV", "FLOAT"), ("FLAC", "PCM_24")],
)
def test_stereo_keeps_the_channel_with_the_tone(format, subtype, tmp_path):
    clip, path = tone(), tmp_path / ("a.flac" if format == "FLAC" else "a.WAV")
    soundfile.write(path, np.c_[2 * tone(440).values, clip.values], 44_100, subtype, format=format)
    np.testing.assert_allclose(gesturelab.read(path).values, clip.values, atol=1e-4)


@pytest.mark.parametrize("declared", [0, 1000, 88_200, 2**31 - 1, 2**32 - 1])
def test_wrong_header_sizes_lose_no_sample(declared, tmp_path):
    soundfile.write(tmp_path / "a.wav", tone().values, 44_100)
    data = bytearray((tmp_path / "a.wav").read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", declared)
    metadata = b"LIST\4\0\0\0INFO" * (declared == 88_200)
    (tmp_path / "a.wav").write_bytes(data + metadata)
    assert len(gesturelab.read(tmp_path / "a.wav").values) == 44_100


@pytest.mark.parametrize("own_file", [False, True])
def test_noise_has_the_stated_level(own_file, tmp_path):
    soundfile.write(tmp_path / "hum.wav", tone(300, 16_000).values, 16_000)
    chosen = {"noise.snr_db": 12, "noise.file": str(tmp_path / "hum.wav") if own_file else None}
    noise = (
        prepare(tone(), **settings("acoustic", chosen).preparation("test")).values - tone().values
    )
    assert 20 * np.log10(tone().values.std() / noise.std()) == pytest.approx(12, abs=0.1)


def test_noise_can_be_for_testing_only(simulated, scratch):
    def first_image(recipe, phase):
        wanted = Wanted(windows=False)
        found = extract(simulated("acoustic"), recipe.extractors(), wanted, DiskCache(scratch))
        return {"train": found.features, "test": found.test}[phase].X[0]

    clean = recipe("acoustic", "svm")
    noisy = recipe("acoustic", "svm", {"noise.snr_db": -30, "noise.during": "test"})
    np.testing.assert_array_equal(first_image(noisy, "train"), first_image(clean, "train"))
    assert first_image(noisy, "test").mean() > first_image(clean, "test").mean() + 1


def test_padding_continues_the_tone_without_a_click():
    padded = prepare(tone(), pad_s=3)
    assert padded.seconds == 3 and doppler(padded, 19_000).power.max() < 20


def test_a_hand_closing_at_v_shifts_the_echo_by_2vf_over_c():
    times = np.linspace(0, 1, 4001)
    hand = np.c_[np.full(4001, -0.1), np.full(4001, -0.075), 2.5 - 0.5 * times]
    echo = simulator.echo(hand, 0.004)
    spectrum = np.abs(np.fft.rfft(simulator.heard(echo, times)))
    assert spectrum.argmax() == pytest.approx(20_000 + 2 * 0.5 * 20_000 / 343, abs=1)
    clip = Clip(simulator.heard(0.3 + echo, times).astype("f4") + 0.01 * tone(1).values, 44_100)
    assert SPEEDS[doppler(clip, 20_000).power.mean(axis=0).argmax()] == pytest.approx(0.5, abs=0.04)


def test_the_cnn_learns_stops_early_and_repeats(simulated, scratch):
    slow = recipe("acoustic", "paper", {"network.epochs": 300, "network.patience": 8})
    first, second = (
        gesturelab.evaluate(
            simulated("acoustic"), slow, split(by="random", folds=3, max_folds=1), scratch, False
        )
        for _ in range(2)
    )
    losses = first.curves["fold_1/validation_loss"]
    assert len(losses) == losses.argmin() + 9 < 300
    assert first.predictions == second.predictions and first.metrics["accuracy"] > 2 / 8
