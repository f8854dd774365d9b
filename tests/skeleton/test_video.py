"""Real videos, through MediaPipe's real networks."""

import json
import shutil
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from helpers import shell
from matplotlib import cbook, image

import gesturelab
from gesturelab.io.video import frames_in
from gesturelab.sensors.skeleton.video.tracker import Tracker


def write(path, pictures, times, codec="h264", rotation=0, pixel_aspect=1):
    with av.open(str(path), "w") as container:
        height, width = pictures[0].shape[:2]
        stream = container.add_stream(codec, 15, width=width, height=height, bit_rate=2_000_000)
        unit = Fraction(1, 15 if path.suffix == ".avi" else 1000)
        stream.codec_context.time_base = unit
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for pixels, seconds in zip(pictures, times, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            picture.pts, picture.time_base = round(seconds / unit), unit
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


@pytest.mark.parametrize(
    "name", ["turned.mov", "uneven.mkv", "narrow.mp4", "plain.avi", "plain.webm"]
)
def test_the_same_motion_however_it_is_stored(name, clips, tmp_path):
    frames = list(frames_in(original := clips / "up" / "5.mp4"))
    pictures, times = [one.pixels() for one in frames], [one.seconds for one in frames]
    options = {"codec": {"plain.avi": "mpeg4", "plain.webm": "libvpx"}.get(name, "h264")}
    if name == "turned.mov":  # as a phone that is held upright stores it
        pictures, options["rotation"] = [np.rot90(one) for one in pictures], -90
    if name == "uneven.mkv":
        kept = [*range(0, 14, 2), *range(14, len(frames))]
        pictures, times = [pictures[i] for i in kept], [times[i] for i in kept]
    if name == "narrow.mp4":
        pictures, options["pixel_aspect"] = [one[:, ::2] for one in pictures], 2
    write(tmp_path / name, pictures, times, **options)
    expected, found = gesturelab.read(original), gesturelab.read(tmp_path / name)
    assert len(found.values) == len(expected.values)
    errors = np.linalg.norm(found.values[:, 0, :2] - expected.values[:, 0, :2], axis=1)
    assert np.nanmedian(errors) < 30 < 0.2 * np.ptp(expected.values[:, 0, 1])  # of a height of 1000


def test_a_title_in_another_encoding_does_not_matter(tmp_path):
    path = tmp_path / "titled.mkv"
    with av.open(str(path), "w") as container:
        container.metadata["title"] = "cafe"
        stream = container.add_stream("h264", 15, width=32, height=32)
        container.mux(stream.encode(av.VideoFrame(32, 32, "yuv420p")) + stream.encode())
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert len(list(frames_in(path))) == 1


def test_from_videos_to_a_model_that_remembers_its_tracker(project, clips, tracker_models, cli):
    for label, numbers in {"up": "2567", "right": "3568", "circlecc": "238"}.items():
        Path("takes", label).mkdir(parents=True)
        for number in numbers:
            shutil.copy(clips / label / f"{number}.mp4", f"takes/{label}/{number}.MP4")
    own = shutil.copy(tracker_models / "hand_landmarker.task", "hand.task")
    data = ["dataset.sensor=skeleton", "dataset.path=takes", "dataset.tracker_model=hand.task"]
    done = cli("run", "dataset=folder", *data, "out=out")
    metrics = json.loads(Path("out/metrics.json").read_text())
    assert list(metrics["unusable"]) == ["up/2.MP4"] and "without the 9% of the clips" in done.out
    assert metrics["accuracy"] >= 0.8
    assert cli("predict", "out", clips / "up/6.mp4").out.split()[1] == "up"
    assert "up/2.MP4" in cli("audit", "takes").out
    assert cli("inspect", "takes/up/5.MP4", "--plot", "up.png").status == 0

    with Path(own).open("ab") as file:
        file.write(b"another")
    assert "another tracker model" in cli("predict", "out", clips / "up/6.mp4").err
    Path(own).unlink()  # the fetched one is the same as it was
    assert cli("predict", "out", clips / "up/6.mp4").status == 0


@pytest.mark.parametrize(("tracker", "joints"), [("pose", 33), ("holistic", 75)])
def test_a_body_in_a_photograph_that_moves(tracker, joints, tracker_models, tmp_path):
    photo = image.imread(cbook.get_sample_data("grace_hopper.jpg"))
    write(tmp_path / "a.mp4", [np.roll(photo, 6 * i, 1) for i in range(8)], np.arange(8) / 15)
    body = gesturelab.read(tmp_path / "a.mp4", tracker=tracker).values
    assert body.shape[1:] == (joints, 3) and body[0, 0, 1] > body[0, 11, 1]  # nose and shoulder
    assert body[-1, 0, 0] - body[0, 0, 0] == pytest.approx(42 * 1000 / len(photo), rel=0.3)


def test_tracking_opens_no_connection(clips, tmp_path):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    command = f"strace -f -qq -o calls -e trace=network gesturelab inspect '{clips}/up/7.mp4'"
    done = shell(command, tmp_path)
    assert "mediapipe_hand" in done.stdout and done.stderr == ""
    assert "AF_INET" not in (tmp_path / "calls").read_text()


def test_what_is_missing_or_damaged_is_named(clips, cli, tmp_path, monkeypatch):
    (tmp_path / "cut.mp4").write_bytes((clips / "up/5.mp4").read_bytes()[:3000])
    (tmp_path / "list.mp4").write_text(f"ffconcat version 1.0\nfile {clips}/up/5.mp4\n")
    for name in ("cut.mp4", "list.mp4"):
        assert "no whole video" in cli("inspect", tmp_path / name).err
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert "gesturelab fetch hand_landmarker" in cli("inspect", clips / "up/5.mp4").err


def grey(count):
    return [np.full((48, 64, 3), 2 * i % 200, np.uint8) for i in range(count)]


def test_an_avi_keeps_the_time_of_dropped_frames(tmp_path):
    times = np.r_[0:10, 20:30] / 15
    write(tmp_path / "a.avi", grey(20), times, codec="mpeg4")
    assert [frame.seconds for frame in frames_in(tmp_path / "a.avi")] == pytest.approx(times)


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_a_video_that_is_cut_short_is_refused(name, clips, tmp_path):
    pictures = [frame.pixels() for frame in frames_in(clips / "up" / "5.mp4")] * 2
    write(tmp_path / name, pictures, np.arange(len(pictures)) / 15, codec="mpeg4")
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(gesturelab.InputError, match="cut short"):
        gesturelab.read(tmp_path / name)


def test_what_needs_no_tracking_is_refused_before_it(project, tracker_models, cli, monkeypatch):
    monkeypatch.setattr(Tracker, "__enter__", lambda _: pytest.fail("it was tracked"))
    for take in ("one/up/1", "one/up/2", "long/up/1", "long/up/2", "long/down/1", "long/down/2"):
        Path(take).parent.mkdir(parents=True, exist_ok=True)
        write(Path(f"{take}.mp4"), grey(3), [0, 1, 130 if "long" in take else 2])
    for folder, cause in (("one", "only up"), ("long", "past the limit")):
        data = ["dataset=folder", "dataset.sensor=skeleton", f"dataset.path={folder}"]
        assert cause in cli("run", *data).err


def test_a_model_of_mirrored_landmarks_mirrors_the_video(project, clips, cli):
    for label, numbers in {"left": "2356", "right": "3568"}.items():
        Path("takes", label).mkdir(parents=True)
        for number in numbers:
            frames = list(frames_in(clips / label / f"{number}.mp4"))
            write(Path("a.mp4"), [f.pixels()[:, ::-1] for f in frames], [f.seconds for f in frames])
            with suppress(gesturelab.InputError):
                np.save(f"takes/{label}/{number}.npy", gesturelab.read("a.mp4").values * [1, -1, 1])
    data = ["dataset=folder", "dataset.sensor=skeleton", "dataset.path=takes"]
    assert cli("run", *data, "dataset.mirrored=true", "out=out").status == 0
    assert cli("predict", "out", clips / "right/7.mp4").out.split()[1] == "right"
    assert cli("predict", "out", clips / "right/7.mp4", "--no-mirrored").out.split()[1] == "left"
