"""The standard baselines: their parts against worked examples, and each one saved."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import recipe, runs_in
from numpy.testing import assert_allclose
from poses import hand

import gesturelab
from gesturelab.core.files import read_csv
from gesturelab.estimators.baselines import augmentation, stgcn
from gesturelab.sensors.skeleton.features.graph import joints_with_parents

SHORT = ["model.estimator.epochs=6"]


@pytest.mark.parametrize(
    ("model", "sensor", "keys"),
    [
        ("minirocket", "acoustic", []),
        ("minirocket_plain", "wifi", []),
        ("dtw", "channels", []),
        ("lstm", "channels", SHORT),
        ("resnet", "wifi", SHORT),
        ("transformer", "acoustic", SHORT),
        ("stgcn", "skeleton", SHORT),
    ],
)
def test_a_baseline_learns_and_is_saved(model, sensor, keys, simulated, tmp_path):
    labels = sorted({row["label"] for row in simulated(sensor).rows})
    dataset = simulated(sensor).where({"label": labels[:3]})
    experiment = gesturelab.read_experiment(f"dataset=sim_{sensor}", f"model={model}", *keys)
    trained = gesturelab.train(dataset, experiment.recipe)
    files, labels = zip(*((dataset.source(row), row["label"]) for row in dataset.rows), strict=True)
    probabilities = trained.predict_proba(list(files))
    assert np.mean(np.array(trained.labels)[probabilities.argmax(axis=1)] == labels) > 0.7

    trained.save(tmp_path / "model")
    trust = [] if keys else ["aeon", "tslearn"]  # a network needs none
    loaded = gesturelab.load(tmp_path / "model", trust=trust)
    assert_allclose(loaded.predict_proba(list(files[:4])), probabilities[:4], atol=1e-5)


def test_only_a_skeletons_channels_keep_their_sizes():
    assert recipe("channels", "lstm").build().standardize
    assert not recipe("skeleton", "lstm").build().standardize


def test_the_graph_of_a_chain_of_three_joints():
    itself, inward, outward = stgcn.adjacency(torch.tensor([0, 0, 1])).numpy()
    assert_allclose(itself, np.diag([1 / 2, 1 / 3, 1 / 2]))
    assert_allclose(inward, [[0, 0, 0], [1 / 3, 0, 0], [0, 1 / 2, 0]])
    assert_allclose(outward, [[0, 1 / 2, 0], [0, 0, 1 / 3], [0, 0, 0]])


def test_retiming_interpolates_all_channels_at_the_same_moments():
    torch.manual_seed(0)
    steps = torch.arange(64.0)
    batch = torch.stack([steps, steps.sin()]).expand(5, 2, 64).contiguous()
    for moments, values in augmentation.retimed(batch).numpy():
        assert_allclose(values, np.interp(moments, steps, steps.sin()), atol=1e-4)
        assert (np.diff(moments) >= 0).all() and 0.1 < np.abs(moments - steps.numpy()).max() < 20


def test_a_moved_skeleton_keeps_its_proportions_and_its_graph():
    torch.manual_seed(0)
    still = torch.randn(3, 5, 4, 1).expand(3, 5, 4, 32).contiguous()
    moved = stgcn.moved(still)
    ratios = moved[:, :, :3].norm(dim=2) / still[:, :, :3].norm(dim=2)
    assert_allclose(ratios, ratios[:, :1].expand_as(ratios), rtol=1e-4)
    assert torch.equal(moved[:, :, 3], still[:, :, 3]) and not torch.allclose(moved, still)


def test_two_hands_are_two_trees_and_points_have_none(tmp_path):
    joints = hand(np.linspace([0.3, 0.5], [0.6, 0.5], 20))
    np.save(tmp_path / "a.npy", np.stack([joints, joints - [0.25, 0, 0]], axis=1))
    parents = joints_with_parents(gesturelab.read(tmp_path / "a.npy"))[:, 3, 0]
    assert parents[:3].tolist() == [0, 0, 1] and parents[21:24].tolist() == [21, 21, 22]
    np.save(tmp_path / "b.npy", joints)
    with pytest.raises(gesturelab.InputError, match="needs bones"):
        joints_with_parents(gesturelab.read(tmp_path / "b.npy", joints="points"))


def test_the_study_leaves_out_other_sensors_models_and_exports_its_tests(project, simulated, cli):
    data = [
        "dataset=folder",
        "dataset.sensor=channels",
        f"dataset.path={simulated('channels').root}",
    ]
    done = cli("run", "-m", "study=baselines", *data, "model=default,paper,minirocket,stgcn")
    assert done.status == 0 and done.err.count("left out") == 2 and "Training time" in done.out
    assert cli("export", "baselines", "--out", "paper").status == 0
    default, minirocket = read_csv(Path("paper/baselines-models-1.csv"))
    runs = {run.data.params["model"]: run.data.metrics for run in runs_in(project, "baselines")}
    gain = runs["minirocket"]["accuracy"] - runs["default"]["accuracy"]
    ratio = runs["minirocket"]["fit_s_per_fold"] / runs["default"]["fit_s_per_fold"]
    assert float(minirocket["difference"]) == pytest.approx(gain, abs=1e-5)
    assert float(minirocket["training_time_ratio"]) == pytest.approx(ratio, rel=0.06)
    assert float(default["model_mb"]) > 0.1 and 0 < float(minirocket["p_value_holm"]) <= 1
    assert cli("run", "-m", *data, "model=default,stgcn").status == 1  # a plain sweep says so
