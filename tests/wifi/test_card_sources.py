"""The readers against the cards' own tools, and as models of 0.2 still need them."""

import base64
import struct

import csiread
import numpy as np
import pytest
from captures import atheros, nexmon, picoscenes, random_csi, read_log, stream_log
from numpy.testing import assert_allclose, assert_array_equal

import gesturelab
from gesturelab.sensors.wifi.features.channel import clean_channel
from gesturelab.sensors.wifi.formats import intel

AX_CAPTURE = "picoscenes/rx_8_211119_171706.csi"


@pytest.fixture
def read(tmp_path):
    def read_back(log, **keys):
        (tmp_path / "a.log").write_bytes(log if isinstance(log, bytes) else log.encode())
        return gesturelab.read(tmp_path / "a.log", **keys)

    return read_back


def test_the_two_streams_of_a_real_atheros_antenna_rise_and_fall_together(formats):
    amplitude = np.abs(gesturelab.read(formats / "atheros/ath_csi_1.dat").values).mean(axis=1)
    for antenna in range(3):
        assert np.corrcoef(amplitude[:, antenna].T)[0, 1] > 0.99


def test_a_model_of_0_2_keeps_its_order_of_atheros_antennas(read):
    csi = random_csi(5, 56, 3, 2)
    as_stored = csi.swapaxes(2, 3).reshape(csi.shape)
    assert_array_equal(read(atheros(csi), readers="0.2").values, as_stored)


def test_a_real_ax200_has_csireads_numbers_and_clock(formats):
    theirs = csiread.Picoscenes(str(formats / AX_CAPTURE), {"CSI": (56, 2, 2)}, if_report=False)
    theirs.read()
    capture = gesturelab.read(formats / AX_CAPTURE)
    first = theirs.raw["CSI"]["CSI"][0, :5, :, :1]  # with the first part as the real one
    assert_array_equal(capture.values[0, :5], first.imag + 1j * first.real)
    assert np.isin((capture.stamps * 1e6).round(), theirs.raw["MVMExtra"]["MuClock"]).all()
    assert capture.values.shape == (211, 52, 2, 1) and "damaged" not in capture.skipped


@pytest.mark.parametrize("version", [4, 5, 6, 7])
def test_picoscenes_ax_frames_have_the_cards_clock(version):
    csi = random_csi(5, 56, 2, 1)
    capture = read_log(picoscenes(csi, 0x2100, version, name_end=b"\0", card_step_us=4000))
    assert_array_equal(capture.values[:, :7], csi[:, :7])
    assert_allclose(capture.times, np.arange(5) * 0.004)


def test_picoscenes_ax_frames_with_a_zero_clock_have_the_basic_one():
    capture = read_log(picoscenes(random_csi(5, 56, 2, 1), 0x2100, card_step_us=0))
    assert_allclose(np.diff(capture.stamps), [0.01] * 4, rtol=1e-4)


def test_a_model_of_0_2_keeps_its_picoscenes_parts_and_clock(read):
    csi = random_csi(5, 56, 2, 1)
    capture = read(picoscenes(csi, 0x2100, card_step_us=4000), readers="0.2")
    assert_array_equal(capture.values[:, :7], (csi.imag + 1j * csi.real)[:, :7])
    assert capture.rate == pytest.approx(100)


@pytest.mark.parametrize(
    ("chip", "band"), [("43455c0", np.r_[-122:-65, -62:-5]), ("4366c0", np.r_[-122:-96, -95:-67])]
)
def test_real_narrow_frames_in_an_80_mhz_capture(chip, band, formats):
    path = formats / f"nexmon/example_{chip}.pcap"
    values, old = (gesturelab.read(path, readers=one).values for one in (None, "0.2"))
    assert_array_equal(np.flatnonzero(values.any(axis=(0, 2, 3))) - 128, band)
    assert_array_equal(values[:, band + 128], old[:, band + 128])
    assert old.any(axis=(0, 2, 3)).sum() == 241
    assert np.sum(np.abs(values) ** 2) > 0.98 * np.sum(np.abs(old) ** 2)


def test_narrow_frames_among_wide_ones_are_skipped():
    csi = random_csi(9, 256) * 30
    csi[::4, 64:] = 1
    capture = read_log(nexmon(csi))
    assert (len(capture.values), capture.skipped) == (6, {"other encoding": 3})


PAIRS = np.tile([12, -16], 64)  # amplitudes of 20


def csi_tool_row(number, rssi=-60, values=PAIRS, form="[{} ]", separator=" "):
    before = f"CSI_DATA,AP,02:00:00:00:00:01,{rssi},11,1,0,1,1,1,0,0,0,0,-93,0,1,1"
    text = form.format(separator.join(map(str, values)))
    return f"{before},{10_000 * number},0,101,0,0,0.5,128,{text}"


def radar_row(number, text, rssi=-60, gain=30):
    before = f"CSI_DATA,0,1,0,push,02:00:00:00:00:01,{rssi},11,1,7,0,1,1,0,0,0,0,-95,0,6,0"
    return f"{before},{10_000 * number},0,100,0,{gain},8,104,0,{text}"


def test_esp32_values_stay_as_they_are_where_no_gain_is_logged(read):
    packets = [(-60, PAIRS), (-60, 2 * PAIRS), (-66, PAIRS), (-66, PAIRS // 2), (-60, PAIRS)]
    log = "\n".join(csi_tool_row(i, *packet) for i, packet in enumerate(packets))
    for capture in (read(log), *stream_log(log.encode())):
        assert_allclose(np.abs(capture.values[:, 9, 0, 0]), [20, 40, 20, 10, 20], rtol=0.01)
    as_learnt = read(log, readers="0.3").values
    assert_allclose(np.abs(as_learnt[:, 9, 0, 0]), [20, 20, 10, 10, 20], rtol=0.01)
    assert_allclose(np.abs(read(log, readers="0.2").values[:, 9, 0, 0]), [20, 40, 20, 10, 20])


def test_a_logged_esp32_gain_says_when_it_changed(read):
    packets = [(PAIRS, 30), (PAIRS // 2, 30), (2 * PAIRS, 36)]
    rows = [
        radar_row(i, f'"{values[:104].tolist()}"', gain=gain)
        for i, (values, gain) in enumerate(packets)
    ]
    assert_allclose(np.abs(read("\n".join(rows)).values[:, 9, 0, 0]), [20, 10, 20], rtol=0.01)


def test_esp_radars_decimal_and_base64_rows_agree(read):
    texts = (
        f'"{PAIRS[:104].tolist()}"',
        base64.b64encode(struct.pack("104b", *PAIRS[:104])).decode(),
    )
    decimal, encoded = ("\n".join(radar_row(i, text) for i in range(5)) for text in texts)
    assert_array_equal(read(decimal).values, read(encoded).values)
    assert not read(decimal, readers="0.2").values[:, :2].any()


def in_one_cell(row):
    return '"' + row.replace('"', '""') + '"'


@pytest.mark.parametrize(
    "row",
    [
        lambda i: in_one_cell(csi_tool_row(i)),
        lambda i: f"{i};{in_one_cell(csi_tool_row(i))};;",
        lambda i: in_one_cell(csi_tool_row(i, form='"[{}]"', separator=",")),
        lambda i: csi_tool_row(i, form="{} "),
        lambda i: csi_tool_row(i, form='"{}"', separator=","),
        lambda i: csi_tool_row(i, form="{},", separator=","),
        lambda i: in_one_cell(csi_tool_row(i, form="{}")),
    ],
    ids=["cell", "cell and index", "inner quotes", "spaces", "quoted", "own cells", "both"],
)
def test_esp32_rows_in_one_cell_or_without_brackets(row, read):
    capture = read("\n".join(map(row, range(5))))
    assert_array_equal(capture.values[:, 2:, 0, 0], np.full((5, 62), -16 + 12j))
    assert capture.rate == pytest.approx(100) and not capture.skipped


def test_an_intel_5300_at_40_mhz_has_evenly_spaced_subcarriers(tmp_path):
    """A still channel under a drifting clock: the right positions leave nothing that moves."""
    rng = np.random.default_rng(0)
    still = 60 * np.exp(2j * np.pi * rng.random((1, 30, 3, 1)))
    delays = rng.normal(0, 0.1, (60, 1, 1, 1)) * np.arange(-58, 59, 4)[:, None, None]
    log = np.frombuffer(
        intel.encode(still * np.exp(1j * delays), np.arange(60) * 1e4, np.full(60, -40)), np.uint8
    )
    reports = log.reshape(60, -1).copy()
    reports[:, 22] |= 0x08  # RATE_MCS_HT40_MSK, bit 11 of the rate
    (tmp_path / "wide.dat").write_bytes(reports.tobytes())
    as_20_mhz = gesturelab.read(tmp_path / "wide.dat", readers="0.2")
    wide = gesturelab.read(tmp_path / "wide.dat")
    assert clean_channel(wide).std(axis=0).max() < 0.01 < clean_channel(as_20_mhz).std(axis=0).max()
