import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from gesturelab import InputError
from gesturelab.core import files
from gesturelab.io.arrays import read_array
from gesturelab.io.streams import stream_table

TABLE = np.random.default_rng(0).uniform(1, 50, (20, 6)).round(3)
CLEAN = "\n".join(",".join(map(str, row)) for row in TABLE) + "\n"
FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "mark, title, header and empty rows": "\ufeffSession 3\n\na,b,c,d,e,f\n"
    + CLEAN.replace("\n", "\r\n,,,,,\r\n"),
    "a padded title and no header": "Session 3,,,,,\n" + CLEAN,
    "labels in words": "a,b,c,d,e,f,Label\n" + CLEAN.replace("\n", ",push\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "pandas": pd.DataFrame(TABLE).to_csv(),
    "pandas without index": pd.DataFrame(TABLE).to_csv(index=False),
    "unnamed counter": pd.DataFrame(TABLE).to_csv(header=False),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{x}"'.replace(".", ",") for x in row) for row in TABLE
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_tables_as_people_save_them(form, tmp_path):
    (tmp_path / "a.csv").write_text(FORMS[form], encoding="utf-8")
    np.testing.assert_array_equal(read_array(tmp_path / "a.csv").values, TABLE)
    with (tmp_path / "a.csv").open("rb") as file:
        np.testing.assert_array_equal(np.vstack([one.values for one in stream_table(file)]), TABLE)
        assert not file.closed


def test_a_time_column_is_no_measurement(tmp_path):
    pd.DataFrame(TABLE, pd.Index(np.arange(20) / 50, name="Time")).to_csv(tmp_path / "a.csv")
    array = read_array(tmp_path / "a.csv")
    np.testing.assert_array_equal(array.values, TABLE)
    assert array.times[-1] == 0.38


@pytest.mark.parametrize("unit", [1, 1e3, 1e6])
def test_a_clock_in_any_unit_and_a_label_under_numpys_header(unit, tmp_path):
    table = np.c_[(1.7e9 + np.arange(20) / 25) * unit, TABLE, np.ones(20)]
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="Timestamp,a,b,c,d,e,f,label")
    array = read_array(tmp_path / "a.csv")
    np.testing.assert_array_equal(array.values, TABLE)
    np.testing.assert_allclose(np.diff(array.times), 0.04, atol=1e-5)


def test_a_short_row_is_counted_and_many_are_named(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN + "1,2,3\n")
    array = read_array(tmp_path / "a.csv")
    np.testing.assert_array_equal(array.values, TABLE)
    assert array.skipped == {"rows of another length": 1}
    (tmp_path / "a.csv").write_text(CLEAN + 9 * "1,2,3\n")
    with pytest.raises(InputError, match="line 21 has 3 values"):
        read_array(tmp_path / "a.csv")


def test_a_bad_cell_in_the_first_row_does_not_make_it_a_header(tmp_path):
    (tmp_path / "a.csv").write_text("1.5,#DIV/0!,3,4,5,6\n" + CLEAN)
    with pytest.raises(InputError, match="line 1: '#DIV/0!' is not a number"):
        read_array(tmp_path / "a.csv")


def test_a_pickle_in_an_npy_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    with pytest.raises(InputError, match="numbers"):
        read_array(tmp_path / "a.npy")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("compressed", [False, True])
def test_a_mat_file_needs_one_matrix(compressed, tmp_path):
    savemat(
        tmp_path / "a.mat", {"note": "x", "rate": 100, "csi": TABLE * 1j}, do_compression=compressed
    )
    np.testing.assert_array_equal(read_array(tmp_path / "a.mat").values, TABLE * 1j)
    savemat(tmp_path / "a.mat", {"amp": TABLE, "phase": TABLE}, do_compression=compressed)
    with pytest.raises(InputError, match=r"amp.*phase"):
        read_array(tmp_path / "a.mat")


def test_limits_are_refused_before_reading(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        read_array(tmp_path / "big.csv")
    np.lib.format.open_memmap(tmp_path / "big.npy", "w+", np.uint8, (files.MAX_VALUES + 1,))
    with pytest.raises(InputError, match="past the limit"):
        read_array(tmp_path / "big.npy")


def test_formulas_stay_text_in_a_csv(tmp_path):
    files.write_csv(tmp_path / "a.csv", [{"label": "=1+1", "score": -1}])
    assert (tmp_path / "a.csv").read_text() == "label,score\n'=1+1,-1\n"
    assert files.read_csv(tmp_path / "a.csv") == [{"label": "=1+1", "score": "-1"}]
