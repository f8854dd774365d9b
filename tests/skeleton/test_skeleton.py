import json
import warnings

import numpy as np
import pytest
from helpers import recipe
from hypothesis import given
from hypothesis import strategies as st
from poses import pose
from scipy.io import savemat
from scipy.spatial.transform import Rotation

import gesturelab
from gesturelab import InputError
from gesturelab.sensors.skeleton import simulated_kinect, simulator
from gesturelab.sensors.skeleton.features.normalisation import front, turned
from gesturelab.sensors.skeleton.layouts import KINECT_V1
from gesturelab.sensors.skeleton.paper import pipeline, weights
from gesturelab.sensors.skeleton.paper.dtw import Templates, cost_matrix
from gesturelab.sensors.skeleton.recording import SkeletonRecording

BODY = simulator.perform(simulator.GESTURES["jab_right"], np.linspace(0, 1, 30)) + np.array(
    [0, 0, 2.5]
)


def loop_dtw(query, template):
    """Eq. 4 over Eq. 6, term by term."""
    total = np.full((len(query) + 1, len(template) + 1), np.inf)
    total[0, 0] = 0
    for n, m in np.ndindex(len(query), len(template)):
        cost = sum(
            query[n, s, j, 3]
            * template[m, j, 3]
            * np.linalg.norm(query[n, s, j, :3] - template[m, j, :3])
            for s, j in np.ndindex(query.shape[1:3])
        )
        total[n + 1, m + 1] = cost + min(total[n, m], total[n, m + 1], total[n + 1, m])
    return total[-1, -1]


@given(st.integers(1, 20), st.integers(1, 35), st.integers(1, 3))
def test_dtw_is_the_loop_of_the_equations(n, m, sensors):
    rng = np.random.default_rng([n, m])
    query, template = rng.random((n, sensors, 2, 4)), rng.random((m, 2, 4))
    assert Templates([template]).distances([query])[0, 0] == pytest.approx(
        loop_dtw(query, template) / (n + m), rel=1e-5
    )


def test_dtw_is_tslearns_on_a_precomputed_cost():
    with warnings.catch_warnings(action="ignore"):
        from tslearn.metrics import dtw_path_from_metric
    rng = np.random.default_rng(0)
    query, template = rng.random((40, 3, 20, 4)), rng.random((55, 20, 4))
    _, expected = dtw_path_from_metric(cost_matrix(query, template), metric="precomputed")
    assert Templates([template]).distances([query], per_step=False)[0, 0] == pytest.approx(
        expected, rel=1e-5
    )


@given(st.integers(0, 10**6), st.booleans())
def test_the_pruned_search_gives_the_unpruned_answers(seed, per_step):
    rng = np.random.default_rng(seed)

    def walk(*shape):
        return np.concatenate(
            [rng.normal(size=(*shape, 3)).cumsum(axis=0), rng.random((*shape, 1))], -1
        )

    clips = [walk(rng.integers(1, 70), 3) for _ in range(25)]
    templates = Templates([*clips, clips[0]])
    queries = [
        clips[0][:, None],
        *(walk(rng.integers(1, 70), rng.integers(1, 3), 3) for _ in range(6)),
    ]
    allowed = np.c_[np.ones(7, bool), rng.random((7, 25)) < 0.8]
    full = np.where(allowed, templates.distances(queries, per_step), np.inf)
    winners, distances = templates.nearest(queries, allowed, per_step)
    np.testing.assert_array_equal(winners, full.argmin(axis=1))
    np.testing.assert_allclose(distances, full.min(axis=1), rtol=1e-9)


def test_the_weights_on_worked_examples():
    # Three joints: along the camera's ray, across it, and at 45° to it.
    after = np.array([[0, 0, 2.0]] * 3)
    joints = np.stack([after - [[0, 0, 0.1], [0.3, 0, 0], [0.1, 0, 0.1]], after])
    np.testing.assert_allclose(weights.viewpoint_sine(joints)[1], [0, 1, 0.5**0.5], atol=1e-6)
    moved = np.array([0.1, 0.3, 0.02**0.5])
    np.testing.assert_allclose(
        weights.motion_weight(joints, 0.2)[1], [0.2, *(moved / moved.sum())[1:]], atol=1e-6
    )
    np.testing.assert_allclose(weights.motion_weight(joints[[0, 0]], 0), 1 / 3)
    tracked = np.array([[1, 0], [1, 0], [0, 0], [1, 0]], bool)
    np.testing.assert_array_equal(
        weights.reliability(tracked), [[0.75, 0], [0.75, 0], [0, 0], [0.75, 0]]
    )


def features(joints, tracked=True):
    view = SkeletonRecording(
        joints[..., :3].astype("f4"), 30, tracked=np.broadcast_to(tracked, joints.shape[:2])
    )
    return pipeline.extract(view, "clip")


@pytest.mark.parametrize(
    ("normalise", "over_input", "over_template"), [("mended", 1, 1), ("printed", 0, 0)]
)
def test_eq_6_normalises_over_sensors_and_joints_or_over_time(normalise, over_input, over_template):
    model = recipe("skeleton", "paper", {"dtw.normalise": normalise}).build()
    sample = [features(BODY), features(BODY[::2] + 0.5, np.arange(20) != 7)]
    query, template = model.query(sample), model.template(model.fused(sample))
    assert query.shape == (30, 2, 20, 4) and not query[:, 1, 7, 3].any()
    np.testing.assert_allclose(query[..., :7, 3].sum(axis=over_input), 1, rtol=1e-5)
    np.testing.assert_allclose(template[..., 3].sum(axis=over_template), 1, rtol=1e-5)


@pytest.mark.parametrize("per_frame", [False, True])
def test_front_normalisation_undoes_pan_tilt_and_place(per_frame):
    camera = Rotation.from_euler("yx", [50, 12], degrees=True).as_matrix()
    tilt_only = Rotation.from_euler("x", 12, degrees=True).as_matrix()
    for rotation in (tilt_only, turned(np.eye(3), 0.9).T, *[camera] * (not per_frame)):
        np.testing.assert_allclose(
            front(BODY @ rotation.T + [1, 0, 1], KINECT_V1, per_frame),
            front(BODY, KINECT_V1, per_frame),
            atol=0.01,
        )


def test_a_sensor_behind_is_mirrored_back():
    rng, body = np.random.default_rng(0), BODY - [0, 0, 2.5]
    views = [simulated_kinect.seen(body, angle, rng) for angle in (0, 2 * np.pi / 3)]
    assert np.ptp(views[1][:, 7, :3], axis=0).max() > 0.4  # it calls the jabbing hand the left one
    assert (views[1][..., 3] == 1).sum() > (views[0][..., 3] == 1).sum()
    joints = pipeline.aligned([features(view, view[..., 3] == 2) for view in views], 0.7)["joints"]
    assert np.linalg.norm(joints[:, 0] - joints[:, 1], axis=-1).mean() < 0.1


def test_simulated_bones_keep_their_length_and_depth_noise_grows_with_distance():
    assert np.ptp(KINECT_V1.bones(BODY), axis=0).max() < 1e-6
    still, rng = np.repeat(BODY[:1] - [0, 0, 2.5], 4000, axis=0), np.random.default_rng(0)
    near, far = (
        simulated_kinect.seen(still + np.array([0, 0, z]), 0, rng)[:, 0, 2].var() for z in (0, 2.5)
    )
    # Khoshelham and Elberink measured 4 cm at 5 m, which is 1 cm at 2.5 m.
    assert far - near == pytest.approx(0.04**2 - 0.01**2, rel=0.15)


def test_a_simulated_joint_is_hidden_by_an_arm_and_is_not_seen_to_move_behind_the_torso():
    body = np.repeat(BODY[:1], 400, axis=0)
    (hand,), (other,) = (KINECT_V1.find("hand", side=side) for side in "rl")
    assert not simulated_kinect.is_hidden(body)[0, other]
    covered = body.copy()
    covered[:, hand] = 0.85 * body[:, other]  # on the ray to the other hand
    assert simulated_kinect.is_hidden(covered)[0, other]

    body[:, hand] = body[0, 1] + [0, 0, 0.4]  # behind the spine
    body[200:, hand, 1] += 0.25
    view = simulated_kinect.seen(body - [0, 0, 2.5], 0, np.random.default_rng(0))[:, hand]
    assert (view[:, 3] == simulated_kinect.INFERRED).all()
    assert abs(view[200:, 1].mean() - view[:200, 1].mean()) < 0.05


def test_every_layout_gives_the_same_joints(tmp_path):
    np.save(tmp_path / "a.npy", BODY)
    np.save(tmp_path / "mm.npy", BODY * 1000)
    np.savetxt(
        tmp_path / "a.csv", np.dstack([BODY, np.full((30, 20), 2)]).reshape(30, -1), delimiter=","
    )
    savemat(tmp_path / "a.mat", {"joints": BODY})
    savemat(
        tmp_path / "utd.mat", {"d_skel": BODY[:, [3, 2, 1, 0, *range(4, 20)]].transpose(1, 2, 0)}
    )
    (tmp_path / "ucla.json").write_text(json.dumps({"skeletons": BODY.tolist()}))
    np.savetxt(
        tmp_path / "utkinect.txt",
        np.c_[100 + 2 * np.arange(30), BODY.reshape(30, -1)][[0, *range(30)]],
    )
    for file in tmp_path.iterdir():
        np.testing.assert_allclose(gesturelab.read(file).joints, BODY, atol=1e-5, err_msg=file.name)


def test_a_first_column_is_a_clock_only_where_it_is_one_too_many(tmp_path):
    walking = (1000 * (BODY + np.outer(range(30), [0.03, 0, 0])[:, None])).round().reshape(30, 60)
    np.savetxt(tmp_path / "a.txt", walking)
    np.testing.assert_allclose(
        gesturelab.read(tmp_path / "a.txt").values.reshape(30, 60), walking / 1000, atol=1e-6
    )
    np.savetxt(tmp_path / "a.txt", np.c_[np.arange(30) / 15, walking])
    assert gesturelab.read(tmp_path / "a.txt", "skeleton").seconds == pytest.approx(2, abs=0.04)
    np.savetxt(tmp_path / "a.txt", np.c_[BODY.reshape(30, 60), np.ones(30)])  # a label comes last
    assert gesturelab.read(tmp_path / "a.txt", "skeleton").remarks == ("set aside column 60",)


def test_untracked_frames_are_bridged_and_none_tracked_is_an_error(tmp_path):
    joints = BODY.copy()
    joints[5], joints[9] = 0, np.nan
    np.save(tmp_path / "a.npy", joints)
    view = gesturelab.read(tmp_path / "a.npy")
    assert view.skipped == {"untracked frames": 2}
    np.testing.assert_allclose(view.joints[5], (BODY[4] + BODY[6]) / 2, atol=1e-6)
    np.save(tmp_path / "a.npy", 0 * joints)
    with pytest.raises(InputError, match="no frame is tracked"):
        gesturelab.read(tmp_path / "a.npy", "skeleton")


@pytest.mark.parametrize("method", ["default", "paper"])
def test_another_joint_count_is_refused_and_one_frame_is_not(method, trained, tmp_path):
    model = trained("skeleton", method).recognizer
    np.save(tmp_path / "v2.npy", pose("kinect_v2"))
    with pytest.raises(InputError, match="joints: 25 here, but 20"):
        model.predict(tmp_path / "v2.npy")
    np.save(tmp_path / "one.npy", BODY[:1])
    assert 0 < model.predict(tmp_path / "one.npy").confidence <= 1


@pytest.mark.parametrize("templates", ["medoid", "all", "barycenter"])
def test_each_kind_of_template(templates):
    kick = simulator.perform(simulator.GESTURES["kick_left"], np.linspace(0, 1, 24))
    clips = [features(clip * [1, 1, depth]) for clip in (BODY, kick) for depth in (0.8, 1, 1.3)]
    model = recipe("skeleton", "paper", {"dtw.templates": templates}).build()
    model.fit(clips, np.repeat([0, 1], 3), np.arange(6))
    probabilities, _ = model.assess([features(BODY[::2]), features(kick[::2])], np.arange(2))
    assert probabilities.argmax(axis=1).tolist() == [0, 1]
    assert len(model.ends_) == (6 if templates == "all" else 2)
    if templates == "medoid":
        np.testing.assert_allclose(model.frames_[:30], clips[1]["joints"], atol=1e-6)
