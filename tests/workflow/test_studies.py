import pandas as pd
import pytest
from helpers import REPOSITORY

from gesturelab.base.project import conf_files
from gesturelab.evaluation.study import read_study
from gesturelab.reporting.findings import winner
from gesturelab.workflow.composer import Composer, as_overrides
from gesturelab.workflow.config import experiment_of
from gesturelab.workflow.points import parsed, points_of


def expanded(grid):
    return points_of(parsed(as_overrides(grid)))


@pytest.mark.parametrize("name", conf_files(REPOSITORY, "study"))
def test_every_study_composes_and_has_a_stage(name):
    composer = Composer(REPOSITORY)
    for grid in read_study(REPOSITORY, name).sweeps([]):
        points = expanded(grid)
        assert all(
            not experiment_of(composer.compose(point), REPOSITORY).config.refit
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
