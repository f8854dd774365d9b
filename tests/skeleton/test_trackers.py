"""The files that trackers write, built from each one's description."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from poses import ORDERS, hand, holistic, pose

import gesturelab
from gesturelab import InputError
from gesturelab.sensors.skeleton.features import default
from gesturelab.sensors.skeleton.formats import readers
from gesturelab.sensors.skeleton.layouts import known_layout

WHOLE = holistic()
HAND = hand(np.c_[np.linspace(0.3, 0.6, 12), np.full(12, 0.6)])
PIXELS = pose("openpose_body25", 12)[..., :2] * [200, -200] + [320, 240]
FACE = np.random.default_rng(0).uniform(0.4, 0.6, (12, 468, 3))


@pytest.fixture
def read(tmp_path):
    def read_back(content, name="a.csv", **keys):
        if isinstance(content, np.ndarray):
            np.save(tmp_path / (name := "a.npy"), content)
        else:
            (tmp_path / name).write_text(content)
        return gesturelab.read(tmp_path / name, **keys)

    return read_back


def assert_shows(view, joints):
    """`joints` are an image's, with y down."""
    upright = joints * [1, -1, 1][: joints.shape[-1]]
    assert_allclose(view.values[..., : joints.shape[-1]], upright, atol=1e-4)


def scored(joints, score=0.9):
    return np.concatenate([joints, np.broadcast_to(score, joints.shape[:-1])[..., None]], axis=-1)


def side_by_side(*parts):
    return np.hstack([part.reshape(len(part), -1) for part in parts])


BODY, LEFT, RIGHT = np.split(WHOLE, [33, 54], axis=1)
HOLISTIC_ROWS = {
    "1662": side_by_side(scored(BODY), FACE, LEFT, RIGHT),
    "258": side_by_side(scored(BODY), LEFT, RIGHT),
    "225": side_by_side(WHOLE),
    "hands first": side_by_side(LEFT, RIGHT, scored(BODY)),
    "543 joints, face first": np.hstack([FACE, LEFT, BODY, RIGHT]),
}


@pytest.mark.parametrize("form", HOLISTIC_ROWS)
def test_holistic_is_the_body_and_both_hands(form, read):
    view = read(HOLISTIC_ROWS[form])
    assert view.skeleton.name == "mediapipe_holistic"
    assert_shows(view, WHOLE)


def test_the_default_model_sees_all_three_parts_of_holistic(read):
    def banks(joints):
        return default.banks(read(joints))

    whole, closed, handless = banks(WHOLE), WHOLE.copy(), WHOLE.copy()
    assert set(whole) == set(banks(BODY)) | set(banks(HAND))
    for fingers in (slice(34, 54), slice(55, 75)):
        closed[:, fingers] = WHOLE[:, fingers] - 0.02 * np.linspace(0, 1, 12)[:, None, None]
        assert not np.allclose(banks(closed)["shape"], whole["shape"])
        closed[:, fingers] = WHOLE[:, fingers]
    handless[:, 33:] = 0
    assert {k: v.shape for k, v in banks(handless).items()} == {
        k: v.shape for k, v in whole.items()
    }
    assert_allclose(banks(handless)["limbs"], whole["limbs"])
    assert default.series(read(handless)).shape == (225, 64)
    still = np.repeat(WHOLE[:1], 12, axis=0)
    still[:, 41, 0] += np.linspace(0, 0.05, 12)  # one fingertip
    assert default.motion(read(still)).max() > 0.1


def test_a_body_whose_legs_are_out_of_view_is_no_pair_of_hands(read):
    joints, visibility = BODY.copy(), np.where(np.arange(33) < 25, 0.98, 0.01)
    joints[:, 25:] = joints[:, [23, 24] * 4] + [0, 0.02, 0]
    assert read(side_by_side(scored(joints, visibility))).skeleton.name == "mediapipe_pose"


def test_where_the_bones_do_not_settle_it_the_key_is_asked_for(read):
    joints = BODY.copy()
    joints[:, 23:] = [0.5, 1.2, 0]
    values = side_by_side(scored(joints))
    with pytest.raises(InputError, match=r"shrec17.*dataset\.joints"):
        read(values)
    assert read(values, joints="mediapipe_pose").values.shape == (12, 33, 3)


def test_people_may_come_before_the_frames(read):
    joints = pose("coco", 12)[..., :2] * [200, -200] + [320, 240]
    bystander = np.repeat(joints[:1] + 90, 12, axis=0)
    assert_shows(read(np.stack([bystander, joints])), joints)
    with pytest.raises(InputError, match=r"dataset\.axes"):
        read(np.stack([joints] * 8))


def test_a_key_that_the_bones_plainly_contradict_is_refused(read):
    joints = pose("openpose_body25")
    with pytest.raises(InputError, match="proportions of openpose_body25"):
        read(joints, joints="kinect_v2")
    assert read(joints, joints="kinect_v2", readers="0.2").skeleton.name == "kinect_v2"


def test_cocos_visibility_is_no_depth(read):
    joints = pose("coco", 12)[..., :2] * [200, -200] + [320, 240]
    visibility = np.where(np.arange(17) == 3, 1, 2)
    view = read(scored(joints, visibility))
    assert view.dimensions == 2 and (view.tracked == (visibility == 2)).all()
    assert read(scored(joints, visibility), joints="coco", readers="0.2").dimensions == 3


def test_a_joint_in_state_0_has_no_place(read):
    joints = scored(pose("kinect_v2"), 2.0)
    joints[9, 7], joints[12, 7, 3] = [0.9, 0.9, 1.9, 0], 1
    view = read(joints)
    assert_allclose(view.joints, pose("kinect_v2"), atol=1e-5)
    assert np.argwhere(np.isnan(view.values[..., 0])).tolist() == [[9, 7]]
    assert_allclose(read(joints, readers="0.2").values[9, 7], [0.9, 0.9, 1.9])


@pytest.mark.parametrize("aspect", [9 / 16, 1, 16 / 9])
@pytest.mark.parametrize("joints", [HAND, BODY, WHOLE], ids=["hand", "body", "holistic"])
def test_the_images_aspect_is_given_or_shown_by_the_bones(joints, aspect, read):
    shares = joints / [aspect, 1, aspect]
    assert_shows(read(shares), joints)
    assert_shows(read(shares, aspect=1.2), shares * [1.2, 1, 1.2])
    assert_shows(read(shares, joints=read(shares).skeleton.name, readers="0.2"), shares)


def long_table(parts):
    rows = [
        (frame + 7, part, number, *joint)
        for frame in range(12)
        for part, joints in parts.items()
        for number, joint in enumerate(joints[frame])
    ]
    return pd.DataFrame(rows, columns=["frame", "type", "landmark_index", "x", "y", "z"])


def test_a_row_for_each_landmark_in_any_order(read, tmp_path):
    table = long_table({"face": FACE[:, :9] * np.nan, "left_hand": LEFT, "pose": BODY})
    table.insert(1, "row_id", table["type"] + table["landmark_index"].astype(str))
    table.sample(frac=1, random_state=0).to_parquet(tmp_path / "a.parquet")
    for view in (read(table.to_csv(index=False)), gesturelab.read(tmp_path / "a.parquet")):
        assert_shows(view, np.hstack([BODY, LEFT, RIGHT * np.nan]))


def test_a_long_table_leaves_out_the_frames_with_nobody(read, tmp_path):
    table = long_table({"Right": HAND}).rename(columns={"type": "handedness"})
    expected = HAND.copy()
    expected[3] = np.nan
    assert_shows(read(table[table["frame"] != 10].to_csv(sep=";", decimal=",")), expected)
    with (tmp_path / "a.csv").open("rb") as file:
        assert sum(len(piece.values) for piece in readers.stream(file)) == 12
    with pytest.raises(InputError, match="stands 2 times in one frame"):
        read(pd.concat([table, table]).to_csv(index=False))


def test_a_long_table_of_named_joints_and_two_people(read):
    names = known_layout("kinect_v2").names
    table = long_table({1: pose("kinect_v2", 12, 0) + 1, 2: pose("kinect_v2", 12)})
    table.columns = ["Frame", "Body ID", "Joint", "X", "Y", "Z"]
    table["Joint"] = [names[number].title() for number in table["Joint"]]
    assert_allclose(read(table.to_csv(index=False)).values, pose("kinect_v2", 12), atol=1e-5)


@pytest.mark.parametrize("animals", [[], [["still", "moving"]]])
def test_deeplabcuts_header_rows(animals, read):
    parts = ["snout", "carotid", "finger1", "finger2", "toe1"]
    levels = ["scorer", *["individuals"] * len(animals), "bodyparts", "coords"]
    columns = pd.MultiIndex.from_product(
        [["DLC"], *animals, parts, ["x", "y", "likelihood"]], names=levels
    )
    tracks = [scored(PIXELS[:1, :5].repeat(12, 0))] * len(animals) + [scored(PIXELS[:, :5])]
    assert_shows(read(pd.DataFrame(side_by_side(*tracks), columns=columns).to_csv()), PIXELS[:, :5])


def test_openxrs_joints_by_name_at_the_headsets_rate(read):
    bones = ["METACARPAL", "PROXIMAL", "INTERMEDIATE", "DISTAL", "TIP"]
    names = ["PALM", "WRIST", *(f"THUMB_{bone}" for bone in bones if bone != "INTERMEDIATE")]
    names += [f"{one}_{bone}" for one in ("INDEX", "MIDDLE", "RING", "LITTLE") for bone in bones]
    fingers = [[0.3 * HAND[:, [i]] + 0.7 * HAND[:, :1], HAND[:, i : i + 4]] for i in (5, 9, 13, 17)]
    palm = (HAND[:, :1] + HAND[:, [9]]) / 2
    joints = 0.8 * np.hstack([palm, HAND[:, :5], *(np.hstack(one) for one in fingers)])
    columns = [f"XR_HAND_JOINT_{name}_EXT.{axis}" for name in names for axis in "xyz"]
    table = pd.DataFrame(side_by_side(joints), pd.Index(np.arange(12) / 72, name="time"), columns)
    named, unnamed = read(table[sorted(columns)].to_csv()), read(joints)
    assert (named.skeleton.name, unnamed.skeleton.name, named.rate) == (*["openxr_hand"] * 2, 72)
    assert_allclose(named.values, joints, atol=1e-4)


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("absent", [1, 120])
@pytest.mark.parametrize("rest", ["", "," * 63])
def test_rows_that_hold_only_their_frame_number(has_header, absent, rest, read):
    header = ["frame," + ",".join(f"{axis}{i}" for i in range(21) for axis in "xyz")] * has_header
    rows = [f"{i}{rest}" for i in range(absent)]
    rows += [",".join(map(str, [absent + i, *joints.ravel()])) for i, joints in enumerate(HAND)]
    text = "\n".join(["Session 3", *header, *rows, f"{absent + 12}{rest}"])
    nobody = np.full((1, 21, 3), np.nan)
    assert_shows(read(text), np.concatenate([*[nobody] * absent, HAND, nobody]))
    if has_header:
        pieces = readers.stream(io.BytesIO(text.encode()))
        assert sum(len(piece.values) for piece in pieces) == absent + 13
        with pytest.raises(InputError, match="no frame is tracked"):
            read("\n".join([*header, *rows[:absent]]), sensor="skeleton")


def test_openposes_people_change_places_from_file_to_file(tmp_path):
    for frame in range(12):
        bodies = [scored(PIXELS[frame]), scored(PIXELS[0] + 300)][:: 1 if frame % 3 else -1]
        people = [{"pose_keypoints_2d": body.ravel().tolist()} for body in bodies] * (frame != 5)
        (tmp_path / f"a_{frame:012}_keypoints.json").write_text(json.dumps({"people": people}))
    expected = PIXELS.copy()
    expected[5] = np.nan
    assert_shows(gesturelab.read(tmp_path), expected)
    (tmp_path / f"b_{0:012}_keypoints.json").write_text('{"people": []}')
    with pytest.raises(InputError, match="frames of two takes"):
        gesturelab.read(tmp_path)


def test_openposes_18_joints_become_cocos(read):
    body = scored(np.delete(PIXELS[0, :19], 8, axis=0))  # BODY_25 without the middle hip and feet
    view = read(json.dumps({"people": [{"pose_keypoints": body.ravel().tolist()}]}), "0.json")
    order = [ORDERS["openpose_body25"].split().index(name) for name in ORDERS["coco"].split()]
    assert_shows(view, PIXELS[:1, order])


def test_a_pose_file_of_holistic(tmp_path):
    from pose_format import Pose
    from pose_format.numpy import NumPyPoseBody
    from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions

    body, fingers = (
        [name.upper() for name in known_layout(f"mediapipe_{part}").names]
        for part in ("pose", "hand")
    )
    body[9:11] = "MOUTH_LEFT", "MOUTH_RIGHT"
    points = {"POSE": body, "FACE": ["0", "1"], "LEFT_HAND": fingers, "RIGHT_HAND": fingers}
    parts = [
        PoseHeaderComponent(f"{part}_LANDMARKS", names, [(0, 1)], [(0, 0, 0)], "XYZC")
        for part, names in (points | {"POSE_WORLD": body}).items()
    ]
    values = np.hstack([BODY, FACE[:, :2], LEFT, RIGHT, BODY])[:, None] * [500, 500, 1]
    content = NumPyPoseBody(25, values, np.ones(values.shape[:3]))
    with (tmp_path / "a.pose").open("wb") as file:
        Pose(PoseHeader(0.2, PoseHeaderDimensions(500, 500), parts), content).write(file)
    view = gesturelab.read(tmp_path / "a.pose")
    assert (view.skeleton.name, view.rate) == ("mediapipe_holistic", 25)
    assert_allclose(view.values, WHOLE * [500, -500, 500], atol=1e-3)


def bvh_joint(name, offset, *children):
    inner = "".join(children) or "End Site\n{\nOFFSET 0 -5 0\n}\n"
    return (
        f"JOINT {name}\n{{\nOFFSET {offset}\nCHANNELS 3 Zrotation Xrotation Yrotation\n{inner}}}\n"
    )


def test_bvh_angles_become_places(read):
    limbs = ""
    for side, x in (("Left", 1), ("Right", -1)):
        forearm = bvh_joint(f"{side}ForeArm", f"{30 * x} 0 0", bvh_joint(f"{side}Hand", "0 -25 0"))
        limbs += bvh_joint(f"{side}Arm", f"{18 * x} 50 0", forearm)
        limbs += bvh_joint(f"{side}UpLeg", f"{9 * x} 0 0", bvh_joint(f"{side}Leg", "0 -42 0"))
    channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    text = (
        f"HIERARCHY\nROOT Hips\n{{\nOFFSET 0 0 0\n{channels}\n{limbs}{bvh_joint('Head', '0 70 0')}"
    )
    angles = np.zeros((2, 39), int)
    angles[1, [0, 9]] = 10, 90  # the hips move, and the left forearm turns about z
    text += "}\nMOTION\nFrames: 2\nFrame Time: 0.04\n"
    view = read(text + "".join(" ".join(map(str, row)) + "\n" for row in angles), "a.bvh")
    assert (view.skeleton.kind, view.rate, view.tracked.all()) == ("body", 25, True)
    wrist = view.values[:, view.skeleton.find("wrist", side="l")[0]]
    assert_allclose(wrist, [[48, 25, 0], [83, 50, 0]], atol=1e-4)
    assert np.isfinite(default.banks(view)["limbs"]).all()
    with pytest.raises(InputError, match="not a whole BVH file"):
        read(text[:99], "a.bvh")


def test_azures_navel_is_no_velocity(read):
    names = known_layout("azure_kinect").names
    columns = [f"{name.upper()}_{axis}" for name in names for axis in "XYZ"]
    table = pd.DataFrame(side_by_side(pose("azure_kinect") * [1000, -1000, 1000]), columns=columns)
    assert_allclose(read(table.to_csv()).values, pose("azure_kinect"), atol=1e-5)


def test_a_row_of_units_is_no_header_and_a_lacking_z_is_named(read):
    names = [f"{axis}{i}" for i in range(21) for axis in "xyz"]
    table = pd.DataFrame(side_by_side(HAND), columns=names)[sorted(names)]
    header, rows = table.to_csv(index=False).split("\n", 1)
    assert_shows(read("\n".join([header, ",".join(["[m]"] * 63), rows])), HAND)
    with pytest.raises(InputError, match="lacks the z beside x9"):
        read(table.drop(columns="z9").to_csv())


def test_flat_poses_under_people_and_gestures_are_not_taken_for_frames(tmp_path):
    for name in ("oksana/fist/0", "oksana/fist/1", "taras/palm/0", "taras/palm/1"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / name, hand(np.array([[0.5, 0.7]])).ravel())
    with pytest.raises(gesturelab.InputError, match="single frame"):
        gesturelab.open_folder(tmp_path, "skeleton")
    rows = gesturelab.open_folder(tmp_path, "skeleton", pattern="{person}/{label}/*.npy").rows
    assert [row["label"] for row in rows] == ["fist", "fist", "palm", "palm"]
