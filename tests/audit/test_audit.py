"""Faults that are planted in files are found, and clean files are left alone."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import recipe

import gesturelab
from gesturelab.core.files import folder_digest
from gesturelab.evaluation.audit.audit import audit_dataset


def found_in(folder, *settings):
    findings = gesturelab.audit_folder(folder, *settings).findings
    return {(one.kind, one.file) for one in findings}


def test_real_skeletons(project, public, cli):
    dataset = public("utd_mhad").where({"label": [1, 2, 3, 4, 6, 7]})
    for row in dataset.rows:
        file = Path("takes", f"user{row['person']}", row["label"], f"{row['take']}.npy")
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, gesturelab.read(dataset.source(row)).values)
    noise = np.random.default_rng(0).normal(0, 0.002, (50, 20, 3))
    changes = {
        ("no_motion", "user1/1/1.npy"): lambda take: take[:1] + noise,
        ("cut_off", "user2/2/1.npy"): lambda take: take[: len(take) // 2],
        ("outlier", "user3/3/1.npy"): lambda take: take * [-1, 1, 1],
        ("packet_loss", "user4/4/1.npy"): lambda take: np.r_[take[:15], 0 * take[15:35], take[35:]],
    }
    for (_, name), change in changes.items():
        np.save(f"takes/{name}", change(np.load(f"takes/{name}")))
    np.save("takes/user5/6/9.npy", np.load("takes/user5/6/1.npy").round(4))
    shutil.move("takes/user6/7/1.npy", "takes/user6/4/9.npy")
    shutil.rmtree("takes/user7/7")
    Path("takes/user8/1/1.npy").write_bytes(b"\x93NUMPY")
    planted = {*changes, ("copy", "user5/6/9.npy"), ("label", "user6/4/9.npy")}
    planted |= {("unreadable", "user8/1/1.npy"), ("missing_gesture", None)}

    before = folder_digest(Path("takes"))
    done = cli("audit", "takes", "--json")
    findings = [json.loads(line) for line in done.out.splitlines()]
    assert done.status == 0 and folder_digest(Path("takes")) == before
    assert planted <= {(one["kind"], one["file"]) for one in findings}
    others = {one["file"] for one in findings} - {file for _, file in planted}
    assert len(others) <= 0.03 * len(dataset.rows)


def test_sound_that_is_clipped_or_has_another_rate(project, simulated):
    shutil.copytree(simulated("acoustic").root, "takes")
    loud, fast = sorted(Path("takes").glob("*.wav"))[:2]
    samples, rate = soundfile.read(loud)
    soundfile.write(loud, (3 * samples / samples.max()).clip(-1, 1), rate)
    soundfile.write(fast, gesturelab.read(fast).at_rate(48_000).values, 48_000)
    assert {("clipped", loud.name), ("rate", fast.name)} <= found_in("takes")


def test_an_own_sensor_recorded_in_blocks_and_cut_by_gesture(project):
    Path("src").mkdir()
    Path("src/light.py").write_text(
        "import numpy as np, gesturelab\n"
        "SENSOR = gesturelab.Sensor(suffixes=('.npy',), read=lambda path, _: np.load(path))"
    )
    rng = np.random.default_rng(0)
    for waves in (1, 2, 3):
        Path(f"takes/wave{waves}").mkdir(parents=True)
        for take in range(12):
            shade = np.pad(np.sin(np.linspace(0, np.pi * waves, 50 * waves)) ** 2, 25)
            level = 300 + 40 * np.eye(3)[waves - 1] - 200 * shade[:, None] * (take > 0 or waves > 1)
            np.save(f"takes/wave{waves}/{take}.npy", rng.normal(level, 2))
    found = found_in("takes", "dataset.sensor=light", "dataset.rate_hz=50")
    assert found == {("blocks", None), ("length", None), ("no_motion", "wave1/0.npy")}


def test_few_real_captures_are_flagged_and_their_blocks_are_seen(public, scratch):
    dataset = public("hn_gestures").where({"person": ["kq", "mj"], "take": list(range(1, 21))})
    findings = audit_dataset(dataset, recipe("wifi"))
    assert findings[0].kind == "blocks"
    assert len({one.file for one in findings} - {None}) <= 0.03 * len(dataset.rows)


@pytest.mark.parametrize(
    "text",
    [
        "p1_swing_1.dat\np2_slide_3.dat",
        '\ufefffile,\r\n"P1_SWING_1.DAT",\r\n\r\n# lost packets\r\ntakes\\p2_slide_3.dat\r\n',
    ],
)
def test_listed_files_are_left_out(project, simulated, text):
    shutil.copytree(simulated("wifi").root, "takes")
    Path("bad.txt").write_text(text, "utf-8")
    keys = [
        "dataset=folder",
        "dataset.sensor=wifi",
        "dataset.path=takes",
        "dataset.exclude=bad.txt",
    ]
    kept = {row["file"] for row in gesturelab.read_experiment(*keys).open_dataset().rows}
    all_files = {row["file"] for row in simulated("wifi").rows}
    assert all_files - kept == {"p1_swing_1.dat", "p2_slide_3.dat"}
    Path("bad.txt").write_text("p1_swing_1.dat\np1_swign_2.dat")
    with pytest.raises(gesturelab.InputError, match="line 2: p1_swign_2"):
        gesturelab.read_experiment(*keys).open_dataset()


@pytest.mark.parametrize("name", ["hn_gestures", "ultra_digits", "shrec17"])
def test_a_wrong_label_is_found_among_one_persons_few_takes(name, public, scratch):
    dataset, rng = public(name), np.random.default_rng(0)
    sensor = {"hn_gestures": "wifi", "ultra_digits": "acoustic"}.get(name, "skeleton")
    found, accused = 0, 0
    for _ in range(10):
        own = dataset.where({"person": rng.choice(dataset.rows)["person"]}).rows
        labels = rng.permutation(sorted({row["label"] for row in own}))[:3].tolist()
        rows = [row for label in labels for row in [r for r in own if r["label"] == label][:7]]
        rows[0] = rows[0] | {"label": labels[1]}
        findings = audit_dataset(replace(dataset, rows=rows), recipe(sensor), scratch)
        files = {finding.file for finding in findings if finding.kind == "label"}
        found += rows[0]["file"] in files
        accused += len(files - {rows[0]["file"]})
    assert found >= 9 and accused <= 1


def test_the_page_draws_the_proposed_gesture_and_does_not_clear_a_tiny_set(project, simulated, cli):
    dataset = simulated("wifi")
    for number, row in enumerate(dataset.rows):
        label = dataset.rows[-1]["label"] if number == 0 else row["label"]
        for folder in ["takes", *["few"] * (row["take"] == "2" and row["person"] == "1")]:
            Path(folder, label).mkdir(parents=True, exist_ok=True)
            shutil.copy(dataset.source(row), Path(folder, label, f"{number}.dat"))
    assert "Look at it" in cli("audit", "takes", "--out", "takes.html").out
    assert f"A typical {dataset.rows[0]['label']}" in Path("takes.html").read_text()
    cli("audit", "few", "--out", "few.html")
    assert "too few to judge" in Path("few.html").read_text()
