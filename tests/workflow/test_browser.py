"""The report and the MLflow UI in Chromium. GESTURELAB_SCREENSHOTS names a folder for pictures."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from helpers import BIN, REPOSITORY, answers, free_port, keep, wait_until
from playwright.sync_api import expect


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
    expect(page.get_by_text("MMAD is more accurate than MAD").first).to_be_hidden()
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
