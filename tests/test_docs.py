"""The tutorial, the guide to extending, the API page and the notebooks, followed as written."""

import re
import shutil

import nbformat
import pytest
from helpers import REPOSITORY, runs_in, shell
from nbclient import NotebookClient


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


def test_the_tutorial_leads_from_a_folder_to_spot(takes):
    *_, predicted, spotted = (shell(block).stdout for block in blocks("tutorial.md", "sh"))
    assert predicted.split()[:2] == ["new.dat", "swing"]
    assert [line.split()[2] for line in spotted.splitlines()] == ["slide", "slide"]


def test_the_api_page(takes):
    scope = {}
    for block in blocks("api.md", "python"):
        exec(block, scope)
    assert scope["answer"].label == "swing"


def test_extending_with_a_model_a_data_set_a_study_and_a_sensor(takes, project):
    (project / "recordings").mkdir()
    shutil.move("takes", "recordings/takes")
    shutil.copytree(REPOSITORY / "src", "src", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copytree(REPOSITORY / "conf", "conf", dirs_exist_ok=True)
    page = (REPOSITORY / "docs" / "extending.md").read_text()
    for name, text in re.findall(
        r"```(?:yaml|python)\n# (?:add to |file )(\S+)\n(.*?)```", page, re.DOTALL
    ):
        (project / name).parent.mkdir(exist_ok=True)
        with (project / name).open("a") as file:
            file.write(text)
    shell("".join(blocks("extending.md", "sh")), PYTHONPATH=str(project / "src"))
    runs = {run.info.run_name: run.data.metrics["accuracy"] for run in runs_in(project)}
    assert set(runs) == {"takes wide", "sim_light (simulated) default"}
    assert runs["sim_light (simulated) default"] > 0.9 and len(runs_in(project, "windows")) == 2


@pytest.mark.parametrize(
    "path", sorted(REPOSITORY.glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)
def test_a_notebook_runs(path, project):
    notebook = NotebookClient(
        nbformat.read(path, 4), resources={"metadata": {"path": project}}
    ).execute()
    assert notebook.cells[-1].outputs
