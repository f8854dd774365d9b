import re
from itertools import product

import pandas as pd
import pytest

from gesturelab import InputError, open_folder

LABELS = ["01", "NA", "挥手"]
CLEAN = "file,label,person\n" + "".join(
    f"a/{i}.dat,{label},Ann\n" for i, label in enumerate(LABELS)
)
FORMS = {
    "clean": CLEAN,
    "spreadsheet": "\ufeffMy takes;;\r\n;;\r\n"
    + CLEAN.replace(",", ";").replace("\n", "\r\n;;\r\n"),
    "tabs and backslashes": CLEAN.replace(",", "\t").replace("/", "\\"),
    "letter case": CLEAN.replace("file,label,person", "File , LABEL,Subject").replace(
        "a/1.dat,NA,Ann", "A/1.DAT, NA ,ann"
    ),
    "empty columns": CLEAN.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_manifest_as_people_save_it(form, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "1.dat").touch()
    (tmp_path / "Manifest.CSV").write_text(FORMS[form], encoding="utf-8")
    expected = [
        {"file": f"a/{i}.dat", "label": label, "person": "Ann"} for i, label in enumerate(LABELS)
    ]
    assert open_folder(tmp_path, "wifi").rows == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"name,kind\na,b", "no header row"),
        (b"file,label\na.dat,", "line 2 lacks a label"),
        (b"file,label\na,b,c", "line 2 has more cells"),
        (b"file,label,start_s\na,b,soon", "not a plain number"),
        (b"file,label,signer,user_id\na,b,1,1\nc,d,1,2", "dataset.columns.person=signer"),
    ],
)
def test_a_bad_manifest_names_the_cause(text, cause, tmp_path):
    (tmp_path / "manifest.csv").write_bytes(text)
    with pytest.raises(InputError, match=rf"manifest\.csv: .*{cause}"):
        open_folder(tmp_path, "wifi")


def test_folders_give_label_person_and_take(tmp_path):
    for name in (
        "ann/push/take10.dat",
        "ann/push/take2.dat",
        "ann/push/.DS_Store",
        "ann/._x.dat",
        "notes.txt",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [(r["person"], r["label"], r["take"]) for r in open_folder(tmp_path, "wifi").rows] == [
        ("ann", "push", "2"),
        ("ann", "push", "10"),
    ]
    (tmp_path / "ann" / "stray.dat").touch()
    with pytest.raises(InputError, match="must all be in"):
        open_folder(tmp_path, "wifi")


def folder_of(root, *names, **keys):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return open_folder(root, "wifi", **keys)


def test_folders_that_would_flatter(tmp_path):
    with pytest.raises(InputError, match="one take in two formats"):
        folder_of(tmp_path / "a", "push/1.npy", "push/1.csv")
    with pytest.raises(InputError, match=r"pull holds no .* only 1\.pkl"):
        folder_of(tmp_path / "b", "push/1.npy", "pull/1.pkl")


def tree(*levels):
    return ["/".join(names) + "/a.dat" for names in product(*(level.split() for level in levels))]


@pytest.mark.parametrize(
    ("levels", "columns"),
    [
        (("ann bob", "push pull"), "person label"),
        (("kq mj zh", "0 1 2"), "person label"),
        (("1 2", "swing slide"), "person label"),
        (("s01 s02", "a b"), "person label"),
        (("Val Dev Oksana", "morning night"), "person label"),
        (("train_set test_set", "0 1"), "part label"),
        (("Training-Data Validation", "0 1"), "part label"),
        (("session1 session2 session3", "0 1"), "session label"),
        (("Day_1 Day_2", "0 1"), "session label"),
        (("2024-01-05 2024-02-07", "0 1"), "date label"),
        (("room_a room_b", "0 1"), "room label"),
        (("swipe push", "train test"), "label part"),
        (("room1 room2", "ann bob", "0 1"), "room person label"),
        (("kq mj", "session1 session2", "0 1"), "person session label"),
    ],
)
def test_what_folders_stand_for(levels, columns, tmp_path):
    for row in folder_of(tmp_path, *tree(*levels)).rows:
        assert row == {"file": row["file"]} | dict(
            zip(columns.split(), row["file"].split("/"), strict=False)
        )


@pytest.mark.parametrize(
    "levels",
    [
        ("0 1 2", "kq mj zh"),
        ("push pull", "ann bob"),
        ("push pull", "xiaoming oksana"),
        ("hola adios", "ann bob"),
        ("hola adios", "kq mj"),
        ("0 1", "p2 p3"),
        ("1 2", "1 2"),
        ("ann bob test", "push pull"),
        ("d1 d2", "push pull"),
        ("north south", "kq mj", "0 1"),
        ("morning evening", "0 1"),
        ("kitchen office", "push pull"),
        ("1m 2m", "0 1"),
        ("original augmented", "0 1"),
        ("batch1 batch2", "0 1"),
        ("swipe push", "user1 user2"),
        ("ann bob",),
        ("train test",),
    ],
)
def test_folders_in_doubt_get_a_question(levels, tmp_path):
    with pytest.raises(InputError, match=r"people, gestures or something else\?.*dataset\.pattern"):
        folder_of(tmp_path, *tree(*levels))


def test_a_pattern_answers_the_question(tmp_path):
    rows = folder_of(tmp_path, *tree("0 1", "kq mj"), pattern="{label}/{person}/*").rows
    assert rows[1] == {"file": "0/mj/a.dat", "label": "0", "person": "mj"}


def test_people_in_file_names(tmp_path):
    rows = folder_of(tmp_path, "push/user1_a.dat", "push/user2_a.dat").rows
    assert [row["person"] for row in rows] == ["user1", "user2"]


def test_a_pattern_with_views_outer_folders_and_labels_of_two_words(tmp_path):
    names = ["day1/ann-push-1-r1.dat", "day1/ann-push-1-r2.DAT", "day2/ann-push-1-r1.dat"]
    names += ["day2/ann-swipe-left-2-r1.dat", "day2/calibration.dat"]
    dataset = folder_of(tmp_path, *names, pattern="{subject}-{gesture}-{take}-r{view}.dat")
    assert [row["recording"] for row in dataset.rows[:3]] == ["day1/ann-push-1-r"] * 2 + [
        "day2/ann-push-1-r"
    ]
    expected = {"session": "day2", "person": "ann", "label": "swipe-left", "take": "2", "view": "1"}
    assert expected.items() <= dataset.rows[3].items()
    assert "1 files, such as day2/calibration.dat" in dataset.notes[0]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{person}_{label}_{take}", "Give a field's form"),
        ("{person}-{label}", "matches none"),
        ("{person:[a-z]+}_*", "no column holds the label"),
        ("{label", "write each column"),
        ("{label:(}", "missing"),
    ],
)
def test_a_pattern_that_settles_nothing(pattern, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        folder_of(tmp_path, "mary_ann_push_1.dat", pattern=pattern)


@pytest.mark.parametrize(
    "name", ["manifest.csv.csv", "Manifest (1).csv", "manifest.txt", "manfest.csv", "manifest"]
)
def test_a_manifest_under_nearly_its_name(name, tmp_path):
    (tmp_path / name).write_text("file,label\nann/1.dat,push")
    assert folder_of(tmp_path, "ann/1.dat").rows == [{"file": "ann/1.dat", "label": "push"}]


@pytest.mark.parametrize("name", ["labels.csv", "meta/manifest.csv"])
def test_a_table_that_may_be_the_manifest_is_not_passed_over(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("file,label\npull/1.dat,push")
    with pytest.raises(InputError, match=f"is {name} the manifest"):
        folder_of(tmp_path, "pull/1.dat")
    assert open_folder(tmp_path / name, "wifi").rows[0]["label"] == "push"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "xlsx"])
def test_a_manifest_from_excel(encoding, tmp_path):
    table = pd.DataFrame({"file": ["1.dat", "2.dat"], "label": ["drücken", "NA"], "take": [1, 2]})
    if encoding == "xlsx":
        table.to_excel(tmp_path / "manifest.xlsx", index=False, startrow=2)
    else:
        table.to_csv(tmp_path / "manifest.csv", index=False, sep="\t", encoding=encoding)
    assert open_folder(tmp_path, "wifi").rows == table.astype(str).to_dict("records")


def manifest_of(root, text, **keys):
    (root / "manifest.csv").write_text(text)
    return open_folder(root, "wifi", **keys)


@pytest.mark.parametrize(
    ("heading", "values", "standard"),
    [
        ("subject_id", "7 8", "person"),
        ("Participant No", "7 8", "person"),
        ("signerID", "7 8", "person"),
        ("split", "train TEST", "part"),
        ("subset", "training_set val", "part"),
        ("trial", "1 2", "take"),
    ],
)
def test_columns_under_other_names(heading, values, standard, tmp_path):
    first, second = values.split()
    rows = manifest_of(tmp_path, f"file,label,{heading}\na,x,{first}\nb,y,{second}").rows
    assert [row[standard] for row in rows] == [first, second]


def test_declared_columns(tmp_path):
    text = "clip,what,name,user\na,x,Ann,root"
    columns = {"file": "clip", "label": "What", "person": "name"}
    (row,) = manifest_of(tmp_path, text, columns=columns).rows
    assert (row["file"], row["label"], row["person"]) == ("a", "x", "Ann")
    with pytest.raises(InputError, match="the columns are clip, what, name, user"):
        manifest_of(tmp_path, text, columns=columns | {"take": "try"})


def test_a_missing_person_is_nobody_and_one_person_has_one_spelling(tmp_path):
    people = ["n/a", "N/A", "unknown", "?", "NaN", "Nan", "p01", "P1", "p01"]
    text = "file,label,person\n" + "".join(f"{i},x,{who}\n" for i, who in enumerate(people))
    assert [row["person"] for row in manifest_of(tmp_path, text).rows] == [""] * 5 + ["Nan"] + [
        "p01"
    ] * 3


def test_every_value_of_where_must_match(tmp_path):
    dataset = manifest_of(tmp_path, "file,label,person\na,01,Ann\nb,02,Bob")
    assert [row["file"] for row in dataset.where({"person": ["ann"], "label": 1}).rows] == ["a"]
    with pytest.raises(InputError, match="person=Bop: no row has that; there are Ann, Bob"):
        dataset.where({"person": ["Ann", "Bop"]})


@pytest.mark.parametrize(
    "names",
    [
        "ann_day1 ann_day2 bob_day1 bob_day2",
        "ann-s1 ann-s2 bob-s1 bob-s2",
        "ann1 ann2 bob1 bob2",
        "oksana_day1 oksana_day2 taras_day1 taras_day2",
    ],
)
def test_one_persons_sessions_stop_the_run_and_the_first_pattern_mends_it(names, tmp_path):
    with pytest.raises(InputError) as error:
        folder_of(tmp_path, *tree(names, "push pull"))
    patterns = re.findall(r"dataset\.pattern='(.*)'", str(error.value))
    readings = [open_folder(tmp_path, "wifi", pattern=one).rows for one in patterns]
    assert all(len(rows) == 8 for rows in readings)
    assert {row["person"] for row in readings[0]} in ({"ann", "bob"}, {"oksana", "taras"})


def test_where_only_the_convention_decides_the_other_reading_is_given(tmp_path):
    dataset = folder_of(tmp_path, *tree("winken klatschen", "oksana xiaoming"))
    rows = open_folder(tmp_path, "wifi", pattern=dataset.other_reading).rows
    assert {row["person"] for row in rows} == {"oksana", "xiaoming"}


def test_values_that_differ_in_sign_stay_apart(tmp_path):
    (tmp_path / "manifest.csv").write_text("file,label,angle\na.dat,x,-45\nb.dat,x,45\n")
    assert [row["angle"] for row in open_folder(tmp_path, "wifi").rows] == ["-45", "45"]
