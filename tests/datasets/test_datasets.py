import shutil
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from captures import intel, random_csi
from helpers import commit, recipe, shell, split

import gesturelab
from gesturelab import InputError, open_folder
from gesturelab.datasets import fetch, public
from gesturelab.datasets.features import extract
from gesturelab.wifi import paper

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
        ("file,label\na,é".encode("cp1252"), "CSV UTF-8"),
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


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return open_folder(root, "wifi")


def test_folders_that_would_flatter(tmp_path):
    with pytest.raises(InputError, match="one take in two formats"):
        folder_of(tmp_path / "a", "push/1.npy", "push/1.csv")
    with pytest.raises(InputError, match=r"pull holds no .* only 1\.npz"):
        folder_of(tmp_path / "b", "push/1.npy", "pull/1.npz")
    run = ["out/model/model.json", "out/predictions.csv"]
    rows = folder_of(tmp_path / "c", "train/push/a.npy", "Test/push/a.npy", *run).rows
    assert [set(row) for row in rows] == [{"file", "label", "part"}] * 2


@pytest.fixture
def own(simulated, tmp_path):
    return open_folder(shutil.copytree(simulated("wifi").root, tmp_path / "own"), "wifi")


def test_all_bad_files_are_listed_at_once(own):
    files = [own.root / row["file"] for row in own.rows]
    files[0].unlink()
    files[1].write_bytes(b"not a capture at all, only some words")
    files[2].write_bytes(intel(random_csi(300, 30, 2, 1)))
    files[3].write_bytes(intel(random_csi(12, 30, 3, 1)))
    with pytest.raises(InputError, match="4 of the 30 files") as error:
        extract(own, recipe("wifi", "paper"))
    for cause in (
        "no such file",
        "not an Intel",
        "receive antennas: 2 here, but 3",
        "12 packets are too few",
    ):
        assert cause in str(error.value)


def test_features_are_cached_by_content_and_by_the_settings_they_use(own, tmp_path, monkeypatch):
    calls, hampel = [], paper.hampel
    monkeypatch.setattr(paper, "hampel", lambda *arguments: calls.append(1) or hampel(*arguments))

    def filtered(changes=None):
        calls.clear()
        extract(open_folder(own.root, "wifi"), recipe("wifi", "paper", changes), tmp_path / "cache")
        return len(calls)

    assert [filtered(), filtered({"subspace.m": 3}), filtered({"hampel.h": 3})] == [30, 0, 30]
    for table in (tmp_path / "cache").glob("*.npz"):
        table.write_bytes(table.read_bytes()[:-100])
    assert [filtered(), filtered()] == [30, 0]
    shutil.copy(own.root / own.rows[0]["file"], own.root / own.rows[1]["file"])
    assert filtered() == 30


def test_amplitudes_of_one_antenna_work_with_the_default_model(simulated, tmp_path):
    for row in (dataset := simulated("wifi")).rows:
        (tmp_path / row["label"]).mkdir(exist_ok=True)
        amplitude = gesturelab.read(dataset.root / row["file"]).amplitude[:, 0]
        np.save(tmp_path / row["label"] / f"{row['person']}-{row['take']}", amplitude)
    result = gesturelab.evaluate(open_folder(tmp_path, "wifi", 100), recipe("wifi"), split())
    assert result.metrics["split"] == "random" and result.metrics["accuracy"] > 0.8
    assert result.recognizer.predict(tmp_path / "swing" / "1-1.npy").label == "swing"
    with pytest.raises(InputError, match="receive antennas: 3 here, but 1"):
        result.recognizer.predict(dataset.root / row["file"])


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A public set of one file, in a git repository and in a mirror."""
    origin = tmp_path / "origin"
    origin.mkdir()
    (origin / "a1.dat").write_text("one")
    (origin / "other.bin").write_text("no part of it")
    shell("git init -q", origin)
    commit(origin)
    tiny = public.Source(
        "someone/tiny",
        shell("git rev-parse HEAD", origin).stdout.strip(),
        r"a(?P<label>\d)\.dat",
        "",
    )
    monkeypatch.setitem(public.SOURCES, "tiny", tiny)
    monkeypatch.setitem(
        public.SOURCES, "tiny", replace(tiny, digest=public.content_digest("tiny", origin))
    )
    monkeypatch.setattr(fetch, "URL", origin.as_uri())
    monkeypatch.delenv("GESTURELAB_MIRROR", raising=False)
    return origin


def test_fetch_takes_the_sets_files_from_its_commit_and_mends_an_altered_one(source, tmp_path):
    (source / "a1.dat").write_text("a later version")
    commit(source)
    target = tmp_path / "data" / "tiny"
    fetch.fetch("tiny", target, tmp_path / "scratch")
    assert {file.name: file.read_text() for file in target.iterdir()} == {"a1.dat": "one"}
    (target / "a1.dat").write_text("ONE")
    with pytest.raises(InputError, match="incomplete or altered"):
        public.open_public("tiny", target)
    fetch.fetch("tiny", target, tmp_path / "scratch")
    assert public.open_public("tiny", target).rows == [{"file": "a1.dat", "label": "1"}]
    assert [file.read_text() for file in target.glob("a1.dat.altered-*")] == ["ONE"]


def test_an_altered_or_cut_archive_leaves_nothing(source, tmp_path, monkeypatch):
    monkeypatch.setenv("GESTURELAB_MIRROR", str(tmp_path))
    (source / "a1.dat").write_text("altered")
    with tarfile.open(archive := tmp_path / "tiny.tar.xz", "w:xz") as tar:
        tar.add(source / "a1.dat", "a1.dat")
    for content, cause in (
        (archive.read_bytes(), "digest differs"),
        (archive.read_bytes()[:90], "unpacked"),
    ):
        archive.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            fetch.fetch("tiny", tmp_path / "data", tmp_path / "scratch")
    assert not (tmp_path / "data").exists()
