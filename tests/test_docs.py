"""The pages of the manual that hold examples, and the notebooks, followed as written."""

import json
import re
import runpy
import shlex
import shutil
import sys
from itertools import product
from pathlib import Path

import nbformat
import numpy as np
import pytest
from captures import intel
from helpers import REPOSITORY, blocks, runs_in, shell
from nbclient import NotebookClient
from poses import pose

import gesturelab


def followed(page):
    """The variables that a page's Python blocks leave."""
    scope = {}
    for block in blocks(page, "python"):
        exec(block, scope)
    return scope


@pytest.fixture
def takes(project, simulated):
    """Captures in person/label/ folders, and a long capture."""
    dataset = simulated("wifi")
    for row in dataset.rows:
        (folder := project / "takes" / row["person"] / row["label"]).mkdir(
            parents=True, exist_ok=True
        )
        shutil.copy(dataset.root / row["file"], folder / f"{row['take']}.dat")
    shutil.move(project / "takes" / "2", project / "takes" / "ann")
    # The new captures are no part of the training set.
    shutil.move("takes/ann/swing/4.dat", "new.dat")
    shutil.move("takes/ann/slide/4.dat", "long.dat")
    for file in Path("takes/ann").glob("*/5.dat"):
        (target := Path("cy", file.parent.name)).mkdir(parents=True)
        shutil.move(file, target)


def test_the_tutorial_leads_from_a_folder_to_spot(takes):
    steps = blocks("tutorial.md", "sh")[:5]
    inspected, trained, predicted, spotted, adapted = (shell(step).stdout for step in steps)
    assert "wifi" in inspected and Path("take.png").read_bytes().startswith(b"\x89PNG")
    metrics = json.loads(Path("waves/metrics.json").read_text())
    assert set(metrics["held_out"]["person"]) == {"1", "ann"} and metrics["tested"] == 25
    assert metrics["accuracy"] > 0.8 and f"{metrics['accuracy']:.1%}" in trained
    assert predicted.split()[:2] == ["new.dat", "swing"]

    from_file, from_pipe = (line.split() for line in spotted.splitlines())
    assert from_file == from_pipe and from_file[2] == "slide"
    assert 0 < float(from_file[0]) < float(from_file[1]) < gesturelab.read("long.dat").seconds

    assert "3 tested" in adapted and "adapted to 3 takes" in adapted
    cys_takes = sorted(Path("cy").glob("*/5.dat"))
    before, after = (
        gesturelab.load(folder).predict_proba(cys_takes) for folder in ("waves", "cys_waves")
    )
    assert after.argmax(axis=1).tolist() == [0, 1, 2] and not np.allclose(before, after)


def test_the_tutorial_leads_from_planted_faults_to_a_table_and_a_rerun(takes, cli):
    Path("takes/1/swing/1.dat").write_bytes(b"not a capture")
    shutil.move("takes/1/slide/2.dat", "takes/1/cross/9.dat")
    shutil.copy("takes/ann/cross/1.dat", "takes/ann/cross/10.dat")
    audit, study = (block.splitlines() for block in blocks("tutorial.md", "sh")[5:7])
    found = [line.split()[:2] for line in cli(*audit[0].split()[1:]).out.splitlines()]
    planted = {"unreadable": "1/swing/1.dat", "label": "1/cross/9.dat", "copy": "ann/cross/10.dat"}
    assert [[kind, f"{file}:"] for kind, file in planted.items()] == [
        one for one in found if one[0] in planted
    ]
    assert Path("audit.html").read_text().count("<img") >= 4

    Path("bad.txt").write_text("\n".join(planted.values()))
    swept, exported, repeated = (cli(*line.split()[1:]) for line in study)
    assert swept.status == exported.status == 0
    table = Path("paper/runs-models.tex").read_text()
    assert re.search(r"default & \d+\.\d \$\\pm\$", table) and "Control: length" in table
    assert "23 wifi recordings of 3 gestures by 2 people" in " ".join(
        Path("paper/runs-methods.tex").read_text().split()
    )
    assert "as they were" in repeated.out and "All 23 predictions are the same" in repeated.out


def ntu_text(bodies):
    """Frames × bodies × 25 × 3, as NTU RGB+D writes them."""
    lines = [str(len(bodies))]
    for frame in bodies:
        lines.append(str(len(frame)))
        for number, body in enumerate(frame):
            lines += [f"7205759403793{number} 0 1 1 1 1 0 0.02 0.05 2", "25"]
            lines += [f"{x} {y} {z} 277 191 1036 519 0 0 0 1 2" for x, y, z in body]
    return "\r\n".join(lines)


def test_a_widar_folder_a_bundle_and_an_ntu_folder_run_in_one_command(project, simulated, cli):
    dataset, rng = simulated("wifi"), np.random.default_rng(0)
    captures = [gesturelab.read(dataset.root / row["file"]) for row in dataset.rows]
    Path("widar/20181109").mkdir(parents=True)
    for row, capture in zip(dataset.rows, captures, strict=True):
        name = "widar/20181109/user{person}-{label}-1-1-{take}".format(**row)
        shutil.copy(dataset.root / row["file"], f"{name}-r1.dat")
        values = capture.values[:, ::-1]
        Path(f"{name}-r2.dat").write_bytes(
            intel(35 * values / np.sqrt(np.mean(np.abs(values) ** 2)))
        )
    np.savez(
        "all.npz",
        amplitude=[capture.amplitude[:380, 0] for capture in captures],
        activity=[row["label"] for row in dataset.rows],
        participant=[row["person"] for row in dataset.rows],
    )
    Path("ntu").mkdir()
    for camera, person, take, action in product((1, 2), repeat=4):
        actor = pose("kinect_v2", raised=action * rng.uniform(0.9, 1.1))
        bodies = np.stack([pose("kinect_v2", raised=0) + 1, actor], axis=1)
        file = Path(f"ntu/S001C00{camera}P00{person}R00{take}A00{action}.skeleton")
        file.write_text(ntu_text(bodies + rng.normal(0, 0.002, bodies.shape)))

    for command in blocks("data.md", "sh"):
        done = cli(*shlex.split(command)[1:], "out=out")
        metrics = json.loads(Path("out/metrics.json").read_text())
        assert done.status == 0 and metrics["split"] == "person"
        assert metrics["tested"] == (8 if "ntu" in command else 30)
        assert metrics["accuracy"] > 0.7
        assert ("moves most" in done.out) == ("ntu" in command)


def test_the_spotter_example_pushes_frames(takes, cli, capsys):
    assert (
        cli(
            "run", "dataset=folder", "dataset.sensor=wifi", "dataset.path=takes", "out=waves"
        ).status
        == 0
    )
    scope = followed("live.md")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["slide"]
    assert list(scope["bars"]) == ["cross", "slide", "swing"]


def test_the_python_page(takes):
    scope = followed("python.md")
    assert scope["answer"].label == "swing"
    best = scope["probabilities"].argmax(axis=1)
    assert [gesturelab.load("waves").labels[i] for i in best] == ["swing", "slide"]

    search, filters, takes = scope["search"], scope["filters"], scope["takes"]
    assert search.n_splits_ == filters.n_splits_ == len(set(scope["people"])) == 3
    assert len(search.cv_results_["params"]) == 4
    assert search.cv_results_["mean_test_score"].min() > 0.9  # chance is a third
    assert filters.cv_results_["mean_test_score"].min() > 0.6
    assert scope["scores"].mean() > 0.7 and scope["late"].mean() > 0.9
    saved = gesturelab.load("tuned").predict_proba(takes[::12])
    np.testing.assert_allclose(saved, scope["model"].predict_proba(takes[::12]), atol=1e-4)


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="its argparse lays help out otherwise")
def test_the_reference_is_as_the_code_would_write_it(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")  # and restored, since the script sets it
    script = runpy.run_path(REPOSITORY / "docs" / "make_reference.py")
    assert script["reference"]() == script["PAGE"].read_text(), "run `make reference`"


def test_the_links_between_pages_lead_somewhere():
    def prose(page):
        return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}

    pages = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *REPOSITORY.glob("docs/*.md")]
    pages.append(REPOSITORY / "results" / "README.md")
    for page in pages:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"


def test_extending_in_a_fresh_project(takes, project, cli, monkeypatch, empty_store):
    assert cli("init", "lab").status == 0
    shutil.move("takes", "lab/recordings/takes")
    shutil.copy(empty_store, "lab")
    monkeypatch.chdir(lab := project / "lab")
    rng = np.random.default_rng(0)
    for person, waves, take in product(("ann", "bob"), (1, 2), range(5)):
        (folder := lab / "recordings" / "shades" / person / f"wave{waves}").mkdir(
            parents=True, exist_ok=True
        )
        shade = np.sin(np.linspace(0, np.pi * waves, 100)) ** 2
        np.save(folder / f"{take}.npy", rng.normal(300 - 200 * shade[:, None], 10, (100, 2)))
    page = (REPOSITORY / "docs" / "extending.md").read_text()
    for name, text in re.findall(r"```(?:yaml|python)\n# file (\S+)\n(.*?)```", page, re.DOTALL):
        (lab / name).parent.mkdir(exist_ok=True)
        (lab / name).write_text(text)

    # In this process, since each command would spend seconds on imports.
    done = [cli(*line.split()[1:]) for line in "".join(blocks("extending.md", "sh")).splitlines()]
    assert [one.err for one in done if one.status] == []
    assert sum("points (95% interval" in one.out for one in done) == 4
    runs = runs_in(lab)
    assert len(runs) == 8 and len(runs_in(lab, "windows")) == 2
    assert (
        min(run.data.metrics["accuracy"] for run in runs if run.data.params["dataset"] == "shades")
        > 0.9
    )
    assert {run.data.params.get("model.estimator.learning_rate") for run in runs} == {
        None,
        "0.001",
        "0.01",
    }

    for model in ("trees", "spectrum", "robust", "net/model.estimator.learning_rate=0.01"):
        assert cli("predict", f"runs/{model}", "../new.dat").out.split()[1] == "swing"
    assert cli("spot", "runs/trees", "recordings/takes/ann/slide/2.dat").status == 0
    shade = "recordings/shades/ann/wave2/1.npy"
    assert "wave2" in shell(f"gesturelab predict runs/light {shade}").stdout


@pytest.mark.parametrize(
    "path", sorted(REPOSITORY.glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)
@pytest.mark.slow
def test_a_notebook_runs(path, project):
    notebook = NotebookClient(
        nbformat.read(path, 4), resources={"metadata": {"path": project}}
    ).execute()
    assert notebook.cells[-1].outputs
