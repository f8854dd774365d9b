"""The report and the MLflow UI in Chromium. GESTURELAB_SCREENSHOTS names a folder for pictures."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import BIN, REPOSITORY, answers, free_port, keep, wait_until
from playwright.sync_api import expect
from poses import pose

import gesturelab


@pytest.fixture
def published(project):
    (project / "results").mkdir()
    for name in ("mad_vs_mmad", "hampel"):
        for file in REPOSITORY.glob(f"results/{name}.*"):
            shutil.copy(file, project / "results")


def test_the_report_on_a_desk_and_on_a_phone(published, project, page, cli):
    assert cli("run", "model=paper", "wifi.subspace.m=1").status == cli("report").status == 0
    page.goto((project / "build" / "report.html").as_uri())
    expect(page.get_by_text("Your last run")).to_be_in_viewport()
    expect(page.get_by_text("MMAD is more accurate than MAD", exact=True).first).to_be_hidden()
    page.get_by_role("link", name="controls").click()
    expect(page.get_by_text("What can be scored without seeing")).to_be_in_viewport()
    page.get_by_role("link", name="Published studies").click()
    page.get_by_text("Motion interval by MAD or by MMAD").click()
    expect(page.get_by_role("cell", name="MMAD is more accurate than MAD")).to_have_count(4)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    verdicts = [one.bounding_box() for one in page.locator("td[data-title=Verdict]").all()]
    assert len(verdicts) == 13 and all(box["x"] + box["width"] <= 390 for box in verdicts)
    scales = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    assert min(scales) > 0.65  # a figure's 8-point text then has at least 9 pixels


@pytest.mark.slow
def test_mad_against_mmad_in_the_mlflow_ui_as_the_docs_say(published, page, cli):
    assert cli("run", "model=paper").status == 0
    url = f"http://127.0.0.1:{(port := free_port())}"
    server = subprocess.Popen(
        [BIN / "gesturelab", "ui", "--port", str(port)], start_new_session=True
    )
    try:
        wait_until(lambda: answers(f"{url}/health"))
        page.goto(f"{url}/#/experiments")
        page.get_by_role("button", name="Model training").click()
        expect(page.get_by_role("row").nth(1)).to_contain_text("Your own runs", timeout=90_000)
        page.get_by_role("link", name="mad_vs_mmad").click()
        page.get_by_text("96 matching runs").wait_for()
        search = page.get_by_placeholder("metrics.rmse")
        search.fill('params.dataset = "hn_gestures" and params.split = "person"')
        search.press("Enter")
        page.get_by_text("24 matching runs").wait_for()
        page.get_by_role("checkbox", name="Select all runs").click()
        page.get_by_role("button", name="Compare", exact=True).click()
        page.get_by_role("tab", name="Box Plot").click()
        plot = page.get_by_role("tabpanel")
        for axis, name in enumerate(("wifi.interval.method", "accuracy")):
            plot.get_by_role("combobox").nth(axis).click()
            page.get_by_role("option", name=name, exact=True).click()
        expect(plot.locator(".xtick")).to_have_text([re.compile("^m?mad$")] * 2, timeout=90_000)
        keep(page, "mlflow.png")
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def on_a_phone(page, file):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(Path(file).absolute().as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    cells = "[...document.querySelectorAll('.confusion th, .confusion td')]"
    assert page.evaluate(f"{cells}.every(c => parseFloat(getComputedStyle(c).fontSize) >= 12)")
    assert page.evaluate(f"{cells}.every(c => c.scrollWidth <= c.clientWidth + 1)")


def test_the_states_that_make_does_not_produce_fit_a_phone(project, page, cli):
    def report():
        assert cli("report").status == 0
        on_a_phone(page, "build/report.html")

    report()
    expect(page.get_by_text("No run is tracked here yet")).to_be_visible()
    expect(page.get_by_text(f"by gesturelab {gesturelab.__version__}")).to_be_visible()

    rng = np.random.default_rng(0)
    labels = [
        "挥手再见",
        "a gesture with a very long name " * 3 + "indeed",
        *map("sign{}".format, range(98)),
    ]
    poses = [
        pose("kinect_v2", 12, rng.uniform(0, 2)) + rng.normal(0, 0.01, (12, 25, 3))
        for _ in range(300)
    ]
    rooms = np.repeat(["lab", "hall", "a room with a long name"], 100)
    np.savez("signs.npz", joints=poses, label=3 * labels, room=rooms)
    data = ["dataset.sensor=skeleton", "dataset.axes=[recording,time,joint,coordinate]"]
    run = ["run", "dataset=folder", "dataset.path=signs.npz", *data, "refit=false"]
    assert cli(*run, "split.by=room", "split.pairs=true").status == 0
    assert cli("run", "spotting=true", "split.max_folds=1").status == 0
    assert cli(*run, "split.by=day").status == 1
    report()
    for text in ("A run failed", "Trained on one room", "Spotting: F1", "挥手再见"):
        expect(page.get_by_text(text).first).to_be_visible()
    keep(page, "report-phone.png")

    np.savez("signs.npz", joints=[*poses[:20], poses[0]], label=[*10 * labels[:2], labels[0]])
    assert cli("audit", "signs.npz", *data, "--out", "audit.html").status == 0
    on_a_phone(page, "audit.html")
    expect(page.get_by_text("It holds the same take")).to_be_visible()


def test_a_printed_report_shows_every_section(published, page, cli):
    assert cli("report").status == 0
    page.goto(Path("build/report.html").absolute().as_uri())
    page.emulate_media(media="print")
    assert page.evaluate("[...document.images].every(image => image.checkVisibility())")
    expect(page.get_by_text("“MMAD is more accurate than MAD”, with ")).to_be_visible()
