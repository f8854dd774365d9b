"""The report and the MLflow UI in Chromium. GESTURELAB_SCREENSHOTS names a folder for pictures."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from helpers import BIN, REPOSITORY, answers, free_port, wait_until
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(90_000)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        yield page
        browser.close()


def keep(page, name):
    if folder := os.environ.get("GESTURELAB_SCREENSHOTS"):
        page.wait_for_timeout(3000)
        page.screenshot(path=REPOSITORY / folder / name)


def test_the_report_and_a_comparison_in_the_mlflow_ui(project, page, cli):
    (project / "results").mkdir()
    for file in (
        *REPOSITORY.glob("results/mad_vs_mmad.*"),
        *REPOSITORY.glob("results/leaderboard.*"),
    ):
        shutil.copy(file, project / "results")
    assert cli("report").status == 0
    page.goto((project / "build" / "report.html").as_uri())
    expect(page.get_by_role("cell", name="MMAD is more accurate than MAD")).to_have_count(2)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    keep(page, "report.png")

    url = f"http://127.0.0.1:{(port := free_port())}"
    server = subprocess.Popen(
        [BIN / "gesturelab", "ui", "--port", str(port)], start_new_session=True
    )
    try:
        wait_until(lambda: answers(f"{url}/health"))
        page.goto(f"{url}/#/experiments")
        page.get_by_role("button", name="Model training").click()
        page.get_by_role("link", name="mad_vs_mmad").click()
        page.get_by_text(re.compile(r"wifi\.interval\.method=m+ad model=")).first.wait_for()
        page.get_by_role("checkbox", name="Select all runs").click()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 48 Runs")).to_be_visible(timeout=90_000)
        expect(page.get_by_text("wifi.interval.method", exact=True).first).to_be_attached(
            timeout=90_000
        )
        keep(page, "mlflow.png")
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
