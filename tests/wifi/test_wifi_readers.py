import io
from functools import reduce

import csiread
import numpy as np
import pytest
from captures import atheros, esp32_rows, intel, nexmon, random_csi, stream_log

import gesturelab
from gesturelab import InputError
from gesturelab.sensors.wifi.formats import readers


@pytest.fixture
def read(tmp_path):
    def read_back(content, name="a.dat"):
        (tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else "\n".join(content).encode()
        )
        return gesturelab.read(tmp_path / name)

    return read_back


def assert_proportional(values, csi):
    scale = np.abs(values).sum(axis=(1, 2, 3), keepdims=True) / np.abs(csi).sum(
        axis=(1, 2, 3), keepdims=True
    )
    np.testing.assert_allclose(values, csi * scale, rtol=1e-5)


def test_intel_3x3_with_a_clock_that_wraps_and_a_last_record_cut_short(read):
    csi = random_csi(20, 30, 3, 3)
    capture = read(intel(csi, 2**32 - 50_000)[:-9])
    assert_proportional(capture.values, csi[:-1])
    np.testing.assert_allclose(capture.times, np.arange(19) / 100, atol=1e-9)
    assert (capture.format, capture.skipped) == ("intel5300", {"cut short": 1})


def test_intel_antenna_counts_that_change_and_damage_are_skipped_and_counted(read):
    csi = random_csi(20, 30, 3, 2)
    capture = read(
        intel(csi[:2, ..., :1]) + intel(csi[:10], 20_000) + b"noise" * 9 + intel(csi[10:], 120_000)
    )
    assert_proportional(capture.values, csi)
    assert capture.skipped == {"other antenna or subcarrier count": 2, "damaged": 1}


def test_a_stray_time_stamp_does_not_stretch_a_capture(read):
    csi = random_csi(10, 30, 1, 1)
    capture = read(intel(csi) + intel(csi[:1], 30_000_000) + intel(csi, 110_000))
    assert capture.seconds == pytest.approx(0.21)


@pytest.mark.parametrize("order", "<>")
def test_atheros_is_not_taken_for_intel(order, read):
    csi = random_csi(5, 56, 3, 2)
    capture = read(atheros(csi, order))
    np.testing.assert_array_equal(capture.values, csi)
    assert (capture.format, round(capture.rate)) == ("atheros", 100)


def test_nexmon_with_longer_frames_and_an_unknown_chip(read):
    csi = random_csi(6, 64)
    capture = read(nexmon(csi, longer=[0, 3]), "a.pcap")
    np.testing.assert_array_equal(capture.values[:, 33:60, 0, 0], csi[:, 1:28])
    assert not capture.values[:, [0, 3, 32, 60, 61]].any() and not capture.skipped
    with pytest.raises(InputError, match=r"a\.pcap: Nexmon chip version 0x1234 is unknown"):
        read(nexmon(csi, chip=0x1234), "a.pcap")


@pytest.mark.parametrize(
    ("columns", "clock", "separator"), [(25, 18, " "), (24, 18, ","), (14, 9, ",")]
)
def test_esp32_logs_with_boot_messages_a_short_row_and_another_sender(
    columns, clock, separator, read
):
    csi = random_csi(12, 64)
    rows = list(esp32_rows(csi, columns, clock, separator))
    short = rows[0].replace(f"[{int(csi[0, 0].imag)}{separator}", "[")
    other = next(esp32_rows(csi, columns, clock, separator, "AA:BB:CC:DD:EE:02"))
    capture = read(
        [
            "rst:0x1 (POWERON_RESET),boot:0x13",
            *rows[:5],
            "I (31) wifi: [ok]",
            short,
            other,
            *rows[5:],
        ],
        "a.csv",
    )
    np.testing.assert_array_equal(capture.values[:, 2:, 0, 0], csi[:, 2:])
    assert capture.skipped == {"damaged": 1, "other sender": 1} and round(capture.rate) == 100


def test_another_esp32_firmware_needs_its_header(read):
    rows = list(esp32_rows(random_csi(5, 64), columns=6, clock=4))
    with pytest.raises(InputError, match="unknown firmware"):
        read(rows, "a.csv")
    assert round(read(["type,id,mac,rssi,Local_Timestamp,len,data", *rows], "a.csv").rate) == 100


def test_a_stream_gives_what_the_file_gives(read):
    log = intel(random_csi(123, 30, 3, 1), 2**32 - 700_000)
    whole, joined = (
        read(log),
        reduce(lambda a, b: a.followed_by(b), stream_log(log)),
    )
    np.testing.assert_array_equal(joined.values, whole.values)
    np.testing.assert_allclose(joined.times, whole.times, atol=1e-6)


def test_an_unnamed_clock_a_null_subcarrier_and_a_transposed_array(tmp_path):
    amplitude = np.abs(random_csi(200, 30))
    np.savetxt(tmp_path / "a.csv", np.c_[np.arange(200) / 40, amplitude * [1, np.nan, *[1] * 28]])
    capture = gesturelab.read(tmp_path / "a.csv", "wifi")
    assert (capture.values.shape, round(capture.rate)) == ((200, 30, 1, 1), 40)
    np.save(tmp_path / "a.npy", amplitude.T)
    with pytest.raises(InputError, match="transposed"):
        gesturelab.read(tmp_path / "a.npy", "wifi")


@pytest.mark.parametrize("leading", [[1 / 40], [1, 1 / 40]], ids=["clock", "counter and clock"])
def test_a_streamed_table_gives_what_its_file_and_its_npy_give(leading, tmp_path):
    amplitude = np.abs(random_csi(100, 30))
    amplitude[50] = 0
    table = np.c_[np.outer(range(100), leading), amplitude]
    np.savetxt(tmp_path / "a.csv", table)
    np.save(tmp_path / "a.npy", table)
    pieces = readers.stream(io.BytesIO((tmp_path / "a.csv").read_bytes()))
    joined = reduce(lambda a, b: a.followed_by(b), pieces)
    for capture in (joined, *(gesturelab.read(tmp_path / f, "wifi") for f in ("a.csv", "a.npy"))):
        np.testing.assert_allclose(capture.values[..., 0, 0], np.delete(amplitude, 50, 0), 1e-6)
        np.testing.assert_allclose(capture.times, np.delete(np.arange(100) / 40, 50))


def test_a_stream_goes_on_past_a_short_line_and_a_clock_that_starts_anew():
    rows = [f"{i % 60 / 40},5,{1 + i % 7}\n" if i != 30 else "0.7\n" for i in range(90)]
    pieces = list(readers.stream(io.BytesIO("".join(rows).encode())))
    np.testing.assert_allclose(
        np.concatenate([one.stamps for one in pieces]), np.delete(np.arange(90), 30) / 40
    )
    assert sum(one.skipped.get("damaged", 0) for one in pieces) == 1


def test_an_array_needs_a_rate_and_linear_amplitudes(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((200, 52)))
    assert gesturelab.read(tmp_path / "a.npy", "wifi", rate_hz=50).seconds == 4
    with pytest.raises(InputError, match="no time stamps"):
        gesturelab.read(tmp_path / "a.npy", "wifi").onset()
    np.save(tmp_path / "a.npy", -np.ones((200, 52)))
    with pytest.raises(InputError, match="decibels"):
        gesturelab.read(tmp_path / "a.npy", "wifi")


@pytest.mark.parametrize(
    ("file", "format", "shape"),
    [
        ("intel5300/sample_0x1_ap.dat", "intel5300", (540, 30, 3, 2)),
        ("intel5300/log.all_csi.6.7.6.dat", "intel5300", (10, 30, 3, 1)),
        ("atheros/ath_csi_1.dat", "atheros", (401, 56, 3, 2)),
        ("nexmon/example_43455c0.pcap", "nexmon", (566, 256, 1, 1)),
        ("nexmon/example_4358.pcap", "nexmon", (1, 256, 2, 2)),
        ("nexmon/example_4366c0.pcap", "nexmon", (293, 256, 1, 1)),
        ("esp32/example_data.csv", "esp32", (60, 64, 1, 1)),
        ("esp32/example_csi.csv", "esp32", (13, 64, 1, 1)),
        ("feitcsi/HT20_2452.csi", "feitcsi", (48, 56, 2, 1)),
        ("feitcsi/VHT160_5500.csi", "feitcsi", (35, 484, 2, 1)),
        ("picoscenes/picoscenes_iwl5300_example.csi", "picoscenes", (95, 30, 2, 1)),
        ("arrays/3-1-5-1.mat", "mat", (950, 52, 1, 1)),
    ],
)
def test_real_samples(file, format, shape, formats):
    capture = gesturelab.read(formats / file)
    assert (capture.format, capture.values.shape) == (format, shape)


def test_real_intel_values_are_csireads(formats):
    theirs = csiread.Intel(str(formats / "intel5300/sample_0x1_ap.dat"), if_report=False)
    theirs.read()
    values = gesturelab.read(formats / "intel5300/sample_0x1_ap.dat").values
    assert_proportional(values, theirs.csi)
    power_dbm = 10 * np.log10((np.abs(values) ** 2).sum(axis=(1, 2, 3)) / 30) - 92
    np.testing.assert_allclose(power_dbm, theirs.get_total_rss(), atol=1e-3)
