"""The tutorial, the guide to extending, the API page and the notebooks, followed as written."""

import json
import re
import shlex
import shutil
from itertools import product
from pathlib import Path

import nbformat
import numpy as np
import pytest
from captures import intel
from helpers import REPOSITORY, runs_in, shell
from nbclient import NotebookClient
from poses import pose

import gesturelab


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL
    )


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
    shutil.copy(project / "takes/ann/swing/1.dat", "new.dat")
    shutil.copy(project / "takes/ann/slide/2.dat", "long.dat")
    for file in Path("takes/ann").glob("*/5.dat"):
        (target := Path("cy", file.parent.name)).mkdir(parents=True)
        shutil.move(file, target)


def test_the_tutorial_leads_from_a_folder_to_spot(takes):
    *_, predicted, spotted, adapted = (shell(block).stdout for block in blocks("tutorial.md", "sh"))
    assert predicted.split()[:2] == ["new.dat", "swing"]
    assert [line.split()[2] for line in spotted.splitlines()] == ["slide", "slide"]
    assert "adapted to 3 takes" in adapted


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


def test_the_api_page(takes):
    scope = {}
    for block in blocks("api.md", "python"):
        exec(block, scope)
    assert scope["answer"].label == "swing"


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
    assert len(runs) == 7 and len(runs_in(lab, "windows")) == 2
    assert (
        min(run.data.metrics["accuracy"] for run in runs if run.data.params["dataset"] == "shades")
        > 0.9
    )
    assert {run.data.params.get("model.estimator.learning_rate") for run in runs} == {
        None,
        "0.001",
        "0.01",
    }

    for model in ("trees", "spectrum", "net/model.estimator.learning_rate=0.01"):
        assert cli("predict", f"runs/{model}", "../new.dat").out.split()[1] == "swing"
    assert cli("spot", "runs/trees", "recordings/takes/ann/slide/2.dat").status == 0
    shade = "recordings/shades/ann/wave2/1.npy"
    assert "wave2" in shell(f"gesturelab predict runs/light {shade}").stdout


@pytest.mark.parametrize(
    "path", sorted(REPOSITORY.glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)
def test_a_notebook_runs(path, project):
    notebook = NotebookClient(
        nbformat.read(path, 4), resources={"metadata": {"path": project}}
    ).execute()
    assert notebook.cells[-1].outputs
