"""Each card's log, written from its format's description or taken from a real sample."""

import base64
import struct

import csiread
import numpy as np
import pytest
from captures import (
    esp32_log,
    feitcsi,
    intel,
    intel_from_antennas,
    nexmon,
    nexmon_frames,
    pcap,
    pcapng,
    picoscenes,
    random_csi,
    read_log,
    stream_log,
)
from numpy.testing import assert_allclose, assert_array_equal

import gesturelab
from gesturelab import InputError

ESP_CSI_HEADER = (
    "type,id,mac,rssi,rate,sig_mode,mcs,bandwidth,smoothing,not_sounding,aggregation,stbc,"
    "fec_coding,sgi,noise_floor,ampdu_cnt,channel,secondary_channel,local_timestamp,ant,sig_len,"
    "rx_state,len,first_word,data\n"
)


def assert_holds(capture, values):
    assert_array_equal(capture.values, values.reshape(capture.values.shape))
    assert_allclose(capture.times, np.arange(len(values)) / 100, atol=1e-6)
    assert not capture.skipped


def imaginary_first(csi):
    return np.stack([csi.imag, csi.real], axis=-1).reshape(len(csi), -1).astype(int)


def nexmon_values(csi):
    """In order of frequency, with only the measured subcarriers."""
    measured = {
        64: np.r_[-28:0, 1:28],
        128: np.r_[-58:-1, 3:59],
        256: np.r_[-122:-1, 3:123],
    }[csi.shape[1]]
    values = np.zeros_like(csi)
    values[:, measured + csi.shape[1] // 2] = csi[:, measured]
    return values


@pytest.mark.parametrize("header", [18, 44])
@pytest.mark.parametrize("subcarriers", [64, 128, 256])
def test_nexmon_status_words_are_zero(subcarriers, header):
    csi = random_csi(5, subcarriers)
    first = 28 if subcarriers == 64 else 0
    csi[:, first : first + 3] = 14_000
    capture = read_log(pcap(nexmon_frames(csi, header=header)))
    assert_holds(capture, nexmon_values(csi))
    assert np.abs(capture.values).max() < 150


def test_no_real_nexmon_subcarrier_holds_a_status_word(formats):
    values = gesturelab.read(formats / "nexmon/example_43455c0.pcap", readers="0.2").values
    distinct = [len(set(column)) for column in values[..., 0, 0].T if column.any()]
    assert len(distinct) == 241 and min(distinct) > 100


@pytest.mark.parametrize("link_type", [113, 276, 101])
def test_nexmon_in_cooked_and_bare_frames(link_type):
    csi = random_csi(5, 64)
    log = pcap(nexmon_frames(csi, link_type=link_type), link_type)
    assert_holds(read_log(log), nexmon_values(csi))


@pytest.mark.parametrize(("order", "digits"), [("<", 6), ("<", 9), (">", 9)])
def test_nexmon_in_pcapng(order, digits):
    csi = random_csi(5, 64)
    assert_holds(read_log(pcapng(nexmon_frames(csi), order, digits)), nexmon_values(csi))


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (pcap(nexmon_frames(random_csi(60, 256), header=10)), "header has a length of 10 bytes"),
        (pcap(nexmon_frames(random_csi(60, 64)), snapshot=96), "tcpdump -s 0"),
        (pcap([bytes(99)] * 60, link_type=127), "link type 127"),
        (pcap([bytes(99)] * 60), "60 other traffic"),
        (picoscenes(random_csi(60, 56, 1, 1), 0x1234), "device 0x1234"),
        (picoscenes(random_csi(60, 56, 1, 1), 0x2000, version=9), "version 9"),
        (esp32_log([[-3, 0, 2, 1] * 16] * 60, 25, 128), "only phases"),
        (esp32_log([[-3.14, 0.5] * 64] * 60, 25, 256), "only phases"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_true_cause(log, cause):
    for reading in (read_log, lambda log: list(stream_log(log))):
        with pytest.raises(InputError, match=cause) as refusal:
            reading(log)
        assert "damage" not in str(refusal.value)


def test_nexmon_frames_of_two_bandwidths_are_not_joined():
    wide = bytearray(next(nexmon_frames(random_csi(1, 128))))
    wide[54] = 1  # the second core of the first packet
    first, *others = nexmon_frames(random_csi(5, 64))
    assert read_log(pcap([first, bytes(wide), *others])).skipped == {"damaged": 1}
    assert read_log(nexmon(np.r_[random_csi(4, 64), np.zeros((1, 64))])).skipped == {"empty": 1}


def test_intel_antennas_keep_their_slots():
    a, b, c = (np.full((30, 1, 1), level) for level in (40, 30, 10))
    reports = [
        (np.hstack([a, b]), (0, 1)),
        (np.hstack([b, a]), (1, 0)),
        (np.hstack([a, c]), (0, 2)),
    ]
    log = b"".join(intel_from_antennas(*reports[i % 3], 10_000 * i) for i in range(30))
    capture = read_log(log)
    assert_allclose(capture.values[:, :, 1] / capture.values[:, :, 0], 0.75, rtol=1e-6)
    assert capture.skipped == {"other antennas": 10}


@pytest.mark.parametrize(("code", "size"), [(0xC0, 60), (0xD0, 4), (0x1C, 36), (0xC1, 4000)])
def test_intel_records_of_other_types_are_passed_over(code, size):
    csi = random_csi(9, 30, 3, 1)
    other = struct.pack(">HB", size + 1, code) + np.random.default_rng(0).bytes(size)
    log = b"".join(2 * other + intel(csi[[i]], 10_000 * i) for i in range(9))
    [streamed] = stream_log(log)
    for capture in (read_log(log), streamed):
        assert_holds(capture, read_log(intel(csi)).values)


@pytest.mark.parametrize(("subcarriers", "length"), [(64, 128), (64, 384), (128, 256), (192, 384)])
def test_esp32_amplitudes_are_not_paired(subcarriers, length):
    amplitude = np.abs(random_csi(5, subcarriers)).astype(int)
    capture = read_log(esp32_log(amplitude, 25, length))
    amplitude[:, :2] = 0
    assert_holds(capture, amplitude)
    assert capture.values.dtype == np.float32


@pytest.mark.parametrize("scale", [1, 20])
def test_esp32_c5_words_of_12_bits(scale):
    csi = random_csi(5, 26) * scale
    words = (np.c_[imaginary_first(csi), np.zeros(5, int)] & 0xFFF).astype("<u2")
    assert_holds(read_log(esp32_log(words.view(np.int8), 14, 106)), csi)


def test_esp32_base64():
    csi = random_csi(5, 52)
    rows = [base64.b64encode(row.astype(np.int8)).decode() for row in imaginary_first(csi)]
    assert_holds(read_log(esp32_log(rows, 29, 104)), csi)


def test_esp32_pairs_that_could_pass_for_another_encoding():
    csi = np.tile(np.r_[0, 0, 3 + 1j * np.arange(62)], (5, 1))  # none negative, and small
    assert_holds(read_log(esp32_log(imaginary_first(csi), 24, 128)), csi)
    assert_holds(read_log(esp32_log(imaginary_first(csi), 25, 384)), csi)
    assert_holds(read_log(esp32_log(imaginary_first(-csi) % 256, 25, 384)), -csi)  # unsigned


@pytest.mark.parametrize("columns", [14, 24], ids=["C6 under the long header", "esp-csi"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t").replace('"', ""),
        lambda text: text.replace("CSI_DATA", '"CSI_DATA"').replace(",0,", ',"0",'),
        lambda text: "\ufeff" + text.replace("\n", "\r\n,,,\r\n\r\n"),
        lambda text: "csi_data of [room 2],,\n\n" + text,
        lambda text: text.split("\n", 1)[1].replace("CSI_DATA", "[12:00:01] CSI_DATA"),
        lambda text: "rst:0x1 (POWERON_RESET),boot:0x13\n" + "I (31) boot: [3]\n" * 400 + text,
    ],
    ids=["plain", "semicolons", "tabs", "quotes", "windows", "title", "prompt", "boot"],
)
def test_esp32_logs_however_they_were_saved(columns, saved):
    csi = random_csi(5, 128)
    log = saved(ESP_CSI_HEADER + esp32_log(imaginary_first(csi), columns, 256).decode()).encode()
    csi[:, :2] = 0
    for capture in (read_log(log), *stream_log(log)):
        assert_holds(capture, csi)


def test_esp32_columns_in_another_order_are_found_by_name():
    csi = random_csi(5, 64)
    rows = [f"{row.tolist()};-50;{10_000 * i}" for i, row in enumerate(imaginary_first(csi))]
    csi[:, :2] = 0
    assert_holds(read_log("\n".join(["data;rssi;local_timestamp", *rows]).encode()), csi)


# Subcarriers, and pilots among them, numbered from the centre as in IEEE 802.11.
HALF_BANDS = {
    (56, False): (np.r_[1:29], [7, 21]),
    (114, False): (np.r_[2:59], [11, 25, 53]),
    (242, False): (np.r_[2:123], [11, 39, 75, 103]),
    (242, True): (np.r_[2:123], [22, 48, 90, 116]),
    (996, True): (np.r_[3:501], [24, 92, 158, 226, 266, 334, 400, 468]),
}


def without_pilots(csi, subcarriers, wifi_6):
    half, pilots = HALF_BANDS[subcarriers, wifi_6]
    return csi * ~np.isin(np.r_[half[::-1], half], pilots)[:, None, None]


@pytest.mark.parametrize(("subcarriers", "wifi_6"), HALF_BANDS)
def test_feitcsi_with_a_clock_that_wraps(subcarriers, wifi_6):
    csi = random_csi(5, subcarriers, 2, 2)
    capture = read_log(feitcsi(csi, wifi_6, first_us=2**32 - 20_000))
    assert_holds(capture, without_pilots(csi, subcarriers, wifi_6))


@pytest.mark.parametrize(("half", "filler", "wifi_6"), [(242, 14, 0), (996, 28, 1), (996, 0, 1)])
def test_160_mhz_from_a_pipe(half, filler, wifi_6):
    csi = random_csi(3, 2 * half + filler, 2, 1)
    halves = [without_pilots(part, half, wifi_6) for part in (csi[:, :half], csi[:, -half:])]
    for log in (feitcsi(csi, wifi_6), picoscenes(csi, 0x2100, format=2 + wifi_6)):
        [capture] = stream_log(log)
        assert_holds(capture, np.hstack(halves))


def test_real_feitcsi_agrees_with_its_other_clock(formats):
    log = (formats / "feitcsi/HT20_2452.csi").read_bytes()
    capture = read_log(log)
    ticks = np.frombuffer(log, "<u4").reshape(48, -1)[:, 2]  # of 3.125 ns
    assert_allclose(np.diff(capture.times), np.diff(ticks) * 3.125e-9, atol=1e-5)
    assert np.flatnonzero(~capture.values.any(axis=(0, 2, 3))).tolist() == [7, 21, 34, 48]


@pytest.mark.parametrize("version", [1, 2, 3, 4])
@pytest.mark.parametrize(("device", "subcarriers"), [(0x5300, 30), (0x9300, 56)])
def test_picoscenes_is_read_as_csiread_reads_it(device, subcarriers, version, tmp_path):
    csi = random_csi(5, subcarriers, 3, 2)
    (tmp_path / "a.csi").write_bytes(log := picoscenes(csi, device, version))
    theirs = csiread.Picoscenes(str(tmp_path / "a.csi"), {"CSI": csi.shape[1:]}, if_report=False)
    theirs.read()
    assert_array_equal(theirs.raw["CSI"]["CSI"], csi)
    assert_holds(read_log(log), csi)


def test_picoscenes_frames_of_version_2_with_swapped_antennas():
    csi = random_csi(5, 56, 2, 1)
    capture = read_log(picoscenes(csi, 0x2000, frame_version=2, selection=1))
    assert_holds(capture, without_pilots(csi[:, :, ::-1], 56, False))


def test_real_picoscenes_values_are_csireads(formats):
    path = formats / "picoscenes/picoscenes_iwl5300_example.csi"
    theirs = csiread.Picoscenes(str(path), {"CSI": (30, 3, 3)}, if_report=False)
    theirs.read()
    info = theirs.raw["CSI"]["Info"]
    c_then_a = theirs.raw[(info["NumRx"] == 2) & (info["NumTx"] == 1) & (info["ANTSEL"] == 18)]
    capture = read_log(path.read_bytes())
    assert_array_equal(capture.values, c_then_a["CSI"]["CSI"][:, :, [1, 0], :1])
    microseconds = c_then_a["RxSBasic"]["Timestamp"]
    assert_allclose(capture.times, (microseconds - microseconds[0]) / 1e6, atol=1e-6)
    assert capture.skipped == {"other antenna or subcarrier count": 13, "other antennas": 4}
