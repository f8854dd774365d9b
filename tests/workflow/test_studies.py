import pandas as pd
import pytest
from helpers import REPOSITORY

import gesturelab
from gesturelab.core.project import conf_files
from gesturelab.evaluation.study import point_settings, read_study
from gesturelab.report.studies import run_here
from gesturelab.report.style import styled
from gesturelab.tracking.findings import winner
from gesturelab.tracking.store import project_store
from gesturelab.workflow.composer import Composer, as_overrides
from gesturelab.workflow.config import experiment_of
from gesturelab.workflow.points import parsed, points_of


def expanded(grid):
    return points_of(parsed(as_overrides(grid)))


@pytest.mark.parametrize("name", conf_files(REPOSITORY, "study"))
def test_every_study_composes_and_has_a_stage(name):
    composer = Composer(REPOSITORY)
    for grid in read_study(REPOSITORY, name).sweeps([]):
        points = [point for point in expanded(grid) if "model=stgcn" not in point]  # it is left out
        assert all(
            not experiment_of(REPOSITORY, composer.compose(point), point).config.refit
            for point in (points[0], points[-1])
        )
    assert f"results/{name}.csv" in (REPOSITORY / "results" / "dvc.yaml").read_text()


def test_a_users_data_set_replaces_the_studys():
    (grid,) = read_study(REPOSITORY, "stft_vs_raw").sweeps(["dataset=folder"])
    assert all(
        "dataset=folder" in point and "simulator" not in str(point) for point in expanded(grid)
    )


def test_a_winner_that_is_only_lucky_scores_less_when_chosen_blind():
    def run(setting, *hits):
        rows = [
            {"fold": str(fold), "label": 1, "predicted": int(i < n)}
            for fold, n in enumerate(hits)
            for i in range(10)
        ]
        return {"setting": setting, "params.seed": "0", "predictions": rows}

    found = winner(pd.DataFrame([run("a", 9, 4), run("b", 5, 6)]))
    assert found == {"setting": "a", "accuracy": 0.65, "chosen_blind": 0.45}


def test_each_split_is_judged_apart_unless_a_claim_compares_splits(project, cli):
    write_study(
        project,
        "mine",
        """
title: Splits
grids: ["model=paper split=person,random wifi.subspace.m=1,29"]
x: [wifi.subspace.m]
claims:
  - {says: Columns help, better: wifi.subspace.m=29, worse: wifi.subspace.m=1}
  - {says: Known people are easier, better: split=random, worse: split=person}
""",
    )
    assert cli("run", "-m", "study=mine").status == 0
    assert "4 of your own runs" in cli("export", "mine", "--out", "paper").out
    runs = gesturelab.tracked_runs("mine").set_index(["params.split", "params.wifi.subspace.m"])
    accuracy = runs["metrics.accuracy"].sort_index()
    claims = pd.read_csv(project / "paper" / "mine-claims.csv").set_index("split")
    assert claims["first_accuracy"].to_dict() == pytest.approx(
        {
            "person": accuracy["person", "29"],
            "random": accuracy["random", "29"],
            "random and person": accuracy["random"].mean(),
        },
        abs=1e-4,
    )
    assert claims["mean_over"]["random and person"] == "2 values of wifi.subspace.m"


def write_study(project, name, text):
    (project / "conf" / "study").mkdir(exist_ok=True)
    (project / "conf" / "study" / f"{name}.yaml").write_text(text)


@pytest.mark.slow
def test_a_study_says_what_is_missing_and_compares_like_for_like(project, cli):
    write_study(
        project,
        "mine",
        """
title: Unbalanced
grids:
  - model=paper split=random split.train_size=6,18,999
  - model=medium_tree split=random split.train_size=6
plot: curve
x: [split.train_size]
also: [macrof1]
labels: {"6": same, "18": same}
claims:
  - {says: KNN wins, better: model=paper, worse: model=medium_tree}
  - {says: A typo, better: modl=paper, worse: model=medium_tree}
""",
    )
    write_study(
        project, "broken", "{title: No spotting, grids: [model=paper], x: [model], plot: events}"
    )
    assert cli("run", "-m", "study=mine").status == 1
    assert cli("run", "-m", "study=broken").status == cli("report").status == 0
    page = (project / "build" / "report.html").read_text()
    warnings = cli("export", "mine", "--out", "paper").err
    for words in ("1 failed runs are left out", "“A typo” was not tested", "metric macrof1"):
        assert words in page and words in warnings
    assert "The study broken cannot be shown" in page

    runs = gesturelab.tracked_runs("mine").set_index(["params.model", "params.split.train_size"])
    (claim,) = pd.read_csv("paper/mine-claims.csv").itertuples()
    assert claim.first_accuracy == pytest.approx(runs["metrics.accuracy"]["paper", "6"], abs=1e-6)
    assert len(pd.read_csv("paper/mine-scores.csv")) == 3
    with styled() as figure:
        run_here(project, project_store(project), "mine").charts()[0].draw(
            axes := figure.subplots()
        )
    assert [one.get_text() for one in axes.get_xticklabels()] == ["6", "18"]
    assert len(axes.lines) == 2  # one for each model

    cli("run", "-m", "study=mine", "model=paper", "split.train_size=6")
    assert "2 runs of earlier sweeps are left out" in cli("export", "mine", "--out", "paper").err
    assert not (project / "paper" / "mine-claims.tex").exists()


def test_a_points_values_may_be_quoted_and_hold_spaces():
    assert point_settings("a.b='cy d' c=[x,y] +e='f'") == {"a.b": "cy d", "c": "[x,y]", "e": "f"}
    assert point_settings("") == {}


def test_a_study_of_unknown_gestures_is_headed_by_its_auroc(project, cli):
    grid = "dataset=sim_skeleton split=person split.unknown=0.33"
    write_study(project, "mine", f"title: New gestures\ngrids: [{grid}]\nx: [model]\n")
    assert cli("run", "-m", "study=mine").status == cli("report").status == 0
    (auroc,) = gesturelab.tracked_runs("mine")["metrics.unknown_auroc"].dropna()
    assert f"AUROC: {auroc:.2f} on sim_skeleton" in (project / "build" / "report.html").read_text()
