"""Files that need a key to be read, and bundles."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

import gesturelab
from gesturelab import InputError

rng = np.random.default_rng(0)
CSI = rng.normal(9, 2, (120, 30, 3)) * np.exp(1j * rng.uniform(-3, 3, (120, 30, 3)))
AMPLITUDES = np.abs(CSI[..., 0])


def read(path, **keys):
    return gesturelab.read(path, "wifi", **keys).values.squeeze()


def save_as_matlab_73(path, **variables):
    """HDF5 behind MATLAB's header, with the axes reversed and complex numbers as pairs."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            values = np.atleast_2d(values).T
            if np.iscomplexobj(values):
                values = np.rec.fromarrays([values.real, values.imag], names="real,imag")
            file[name] = values
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_as_h5(path, **variables):
    with h5py.File(path, "w") as file:
        file.update(variables)


SAVERS = {
    "a.npz": np.savez,
    "a.mat": lambda path, **variables: savemat(path, variables),
    "v73.mat": save_as_matlab_73,
    "a.h5": save_as_h5,
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_named_variable_in_any_order_of_axes(name, tmp_path):
    SAVERS[name](file := tmp_path / name, csi=CSI.transpose(2, 1, 0), other=AMPLITUDES)
    with pytest.raises(InputError, match=r"dataset\.variable"):
        read(file)
    found = read(file, variable="csi", axes=["receive", "subcarrier", "time"])
    np.testing.assert_allclose(found, CSI, rtol=1e-6)


@pytest.mark.parametrize("name", SAVERS)
def test_a_bundle_loses_its_padding_and_keeps_its_columns(name, tmp_path):
    stack = np.stack([AMPLITUDES + i for i in range(4)], axis=-1)
    stack[100:, :, 2] = 0
    columns = {"y": np.array([1, 2, 1, 2]), "who": np.array([7, 7, 8, 8])}
    SAVERS[name](tmp_path / name, X=stack, **columns)
    axes = ["time", "subcarrier", "recording"]
    dataset = gesturelab.open_folder(
        tmp_path / name, "wifi", 100, axes=axes, columns={"label": "y", "person": "who"}
    )
    assert [row["label"] + row["person"] for row in dataset.rows] == ["17", "27", "18", "28"]
    np.testing.assert_allclose(dataset.source(dataset.rows[2]).values, AMPLITUDES[:100] + 2)


def test_an_h5_file_cannot_point_at_another_file(tmp_path):
    save_as_h5(tmp_path / "secret.h5", csi=AMPLITUDES)
    save_as_h5(tmp_path / "link.h5", csi=h5py.ExternalLink(str(tmp_path / "secret.h5"), "csi"))
    with pytest.raises(InputError, match="holds none"):
        read(tmp_path / "link.h5")


def test_decibels_and_interleaved_parts(tmp_path):
    np.save(tmp_path / "db.npy", 20 * np.log10(AMPLITUDES / 100))
    with pytest.raises(InputError, match=r"dataset\.units=db"):
        read(tmp_path / "db.npy")
    np.testing.assert_allclose(read(tmp_path / "db.npy", units="db"), AMPLITUDES / 100, rtol=1e-5)

    pairs = np.stack([CSI[..., 0].real, CSI[..., 0].imag], axis=-1).reshape(120, 60)
    header = ",".join(f"{part}{i}" for i in range(30) for part in ("re", "im"))
    np.savetxt(tmp_path / "named.csv", pairs, delimiter=",", header=header, comments="")
    np.savetxt(tmp_path / "plain.csv", pairs, delimiter=",")
    np.testing.assert_allclose(read(tmp_path / "named.csv"), CSI[..., 0], rtol=1e-6)
    declared = read(tmp_path / "plain.csv", axes=["time", "subcarrier", "complex"])
    np.testing.assert_allclose(declared, CSI[..., 0], rtol=1e-6)


def test_a_transposed_array_is_refused_until_its_axes_are_named(tmp_path):
    np.save(file := tmp_path / "a.npy", np.tile(AMPLITUDES, (3, 1))[:301].T)
    with pytest.raises(InputError, match=r"dataset\.axes"):
        read(file)
    assert read(file, axes=["subcarrier", "time"]).shape == (301, 30)


def test_iso_times_give_the_rate_and_remarks_are_set_aside(tmp_path):
    times = np.datetime64("2026-03-01T23:59:59") + np.arange(120) * np.timedelta64(20, "ms")
    lines = [",".join(["time", *(f"sc{i}" for i in range(30)), "gesture_id"])]
    lines += [
        ",".join([f"{t}Z", *map(str, row), "3"]) for t, row in zip(times, AMPLITUDES, strict=True)
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines), "utf-16")
    capture = gesturelab.read(tmp_path / "a.csv", "wifi")
    assert capture.rate_hz == pytest.approx(50, rel=1e-3)
    np.testing.assert_allclose(capture.values.squeeze(), AMPLITUDES, rtol=1e-6)
    assert "set aside gesture_id" in capture.remarks[0]


def test_predict_takes_a_folder(trained, simulated, cli, tmp_path):
    trained("wifi").recognizer.save(tmp_path)
    dataset = simulated("wifi")
    lines = [line.split("\t") for line in cli("predict", tmp_path, dataset.root).out.splitlines()]
    assert {file: label for file, label, *_ in lines} == {
        str(dataset.root / row["file"]): row["label"] for row in dataset.rows
    }


def test_a_separator_inside_quotes_separates_nothing(tmp_path):
    header = ",".join(f'"\tsc;{i}"' for i in range(30))
    np.savetxt(tmp_path / "a.csv", AMPLITUDES, delimiter=",", header=header, comments="")
    np.testing.assert_allclose(read(tmp_path / "a.csv"), AMPLITUDES, rtol=1e-6)


def test_padding_is_left_out_in_decibels_too(tmp_path):
    np.save(tmp_path / "a.npy", np.pad(20 * np.log10(AMPLITUDES), ((5, 90), (0, 0))))
    np.testing.assert_allclose(read(tmp_path / "a.npy", units="db"), AMPLITUDES, rtol=1e-5)


def test_a_missing_time_is_filled_and_a_number_in_brackets_is_negative(tmp_path):
    header = ",".join(["time", *(f"sc{i}" for i in range(30))])
    table = np.c_[np.arange(120) / 50, AMPLITUDES]
    table[[0, 7], 0] = np.nan
    np.savetxt(file := tmp_path / "a.csv", table, "%.3f", ",", header=header, comments="")
    np.testing.assert_allclose(gesturelab.read(file, "wifi").times, np.arange(120) / 50, atol=1e-9)
    file.write_text(
        file.read_text().replace(cell := f",{AMPLITUDES[9, 3]:.3f},", f",({cell[1:-1]}),")
    )
    values = gesturelab.read(file, "channels").values
    assert values[9, 3] == pytest.approx(-AMPLITUDES[9, 3], abs=1e-3)
    file.write_text(file.read_text().replace(",(", ",about ("))
    with pytest.raises(InputError, match="is not a number"):
        read(file)
