import shutil
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from captures import intel, random_csi
from helpers import commit, recipe, shell, split

import gesturelab
from gesturelab import InputError, open_folder
from gesturelab.data import fetch, public
from gesturelab.features.extraction import extract
from gesturelab.features.requests import Wanted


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
        extract(own, recipe("wifi", "paper").extractors(), Wanted())
    for cause in (
        "no such file",
        "not an Intel",
        "receive antennas: 2 here, but 3",
        "12 packets are too few",
    ):
        assert cause in str(error.value)


def test_a_few_unusable_files_are_left_out_and_named(own):
    (own.root / own.rows[0]["file"]).write_bytes(b"not a capture at all, only some words")
    metrics = gesturelab.evaluate(own, recipe("wifi"), split(), refit=False).metrics
    assert list(metrics["unusable"]) == [own.rows[0]["file"]] and metrics["tested"] == 29
    assert any(own.rows[0]["file"] in note for note in metrics["notes"])


@pytest.mark.parametrize("shape", [(30, 20, 3), (30, 60)])
def test_background_with_nobody_in_view_is_no_fault(shape, simulated, tmp_path):
    dataset = simulated("skeleton")
    for row in [row for row in dataset.rows if row["view"] == "1"][:12]:
        (tmp_path / row["label"]).mkdir(exist_ok=True)
        values = gesturelab.read(dataset.root / row["file"]).values
        np.save(tmp_path / row["label"] / row["file"], values.reshape(-1, *shape[1:]))
    (tmp_path / "nothing").mkdir()
    np.save(tmp_path / "nothing" / "empty.npy", np.zeros(shape))
    model = gesturelab.train(
        open_folder(tmp_path, "skeleton").with_background("nothing"), recipe("skeleton")
    )
    assert model.predict(tmp_path / "nothing" / "empty.npy").label == "nothing"


def test_amplitudes_of_one_antenna_work_with_the_default_model(simulated, tmp_path):
    for row in (dataset := simulated("wifi")).rows:
        (tmp_path / row["label"]).mkdir(exist_ok=True)
        amplitude = gesturelab.read(dataset.root / row["file"]).amplitude[:, 0]
        np.save(tmp_path / row["label"] / f"{row['person']}-{row['take']}", amplitude)
    result = gesturelab.evaluate(open_folder(tmp_path, "wifi", 100), recipe("wifi"), split())
    assert result.metrics["split"] == "clusters" and result.metrics["accuracy"] > 0.8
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
