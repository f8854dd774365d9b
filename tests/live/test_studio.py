"""The studio in Chromium, on a simulated ESP32 behind a pseudo-terminal."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import keep, runs_in, wait_until
from playwright.sync_api import expect
from replay import Esp32, Room, performances, running, spliced

from gesturelab.live.sources import Source
from gesturelab.live.studio.server import create_app
from gesturelab.live.studio.studio import Studio

expect.set_options(timeout=60_000)


@contextmanager
def studio_in(page, source):
    with running("studio", "takes", "--from", source) as process:
        page.goto(process.stdout.readline().split()[-1])
        yield


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def perform_prompts(page, room):
    """As a person does, who watches the prompt."""
    expect(page.locator("#stop")).to_be_visible()
    url, done = page.url.replace("/?", "/state?"), set()
    while (state := page.request.get(url).json())["job"]:
        if state["prompt"]["state"] == "now" and state["prompt"]["number"] not in done:
            done.add(state["prompt"]["number"])
            room.perform(state["prompt"]["label"])
        page.wait_for_timeout(30)


def test_the_whole_loop_and_a_restart(project, simulated, page):
    board, faults = Esp32(project / "port"), []
    page.on("pageerror", lambda error: faults.append(error))
    with Room(performances(simulated("wifi")), board.send, speed=3) as room:
        with studio_in(page, f"serial:{board.path}"):
            expect(page.locator("#health")).to_contain_text("100 Hz")
            expect(page.get_by_text("No model yet")).to_be_visible()
            click(page, "Train")
            expect(page.get_by_role("alert")).to_contain_text("at least two gestures")

            page.get_by_label("Person").fill("ann")
            for name in ("swing", "slide"):
                page.get_by_label("New gesture").fill(name)
                click(page, "Add")
                expect(page.locator("#gestures")).to_contain_text(name)
            page.get_by_label("Takes of each").fill("4")
            page.get_by_label("Seconds").fill("3.8")
            click(page, "Record")
            perform_prompts(page, room)
            page.get_by_title("ann/swing/002.csv").click()
            expect(page.get_by_alt_text("The chosen take")).to_be_visible()
            click(page, "Discard")
            expect(page.get_by_title("ann/swing/002.csv")).to_have_count(0)
            assert Path("takes/.discarded/ann/swing/002.csv").is_file()

            click(page, "Train")
            expect(page.locator("#progress")).to_be_visible()
            page.reload()
            expect(page.locator("#verdict")).to_contain_text("of 7 recordings")
            (run,) = runs_in(project)
            expect(page.locator("#cells")).to_contain_text(f"{run.data.metrics['accuracy']:.1%}")
            expect(page.get_by_role("button", name="Train")).to_be_enabled()
            keep(page, "studio.png")
        expect(page.get_by_role("alert")).to_contain_text("The studio has stopped")

        page.set_viewport_size({"width": 390, "height": 800})
        with studio_in(page, f"serial:{board.path}"):
            expect(page.get_by_label("Person")).to_have_value("ann")
            expect(page.locator("#health")).to_contain_text("100 Hz")
            click(page, "Try it")
            expect(page.locator("#probabilities")).to_contain_text("swing")
            page.wait_for_timeout(500)
            room.perform("swing")
            expect(page.locator("#events b").first).to_have_text("swing")
            page.locator("#events").get_by_role("button", name="slide").first.click()
            expect(page.locator("#events")).to_contain_text("Filed as slide")
            wait_until(Path("takes/.studio/adapted/model.json").is_file)
            assert Path("takes/ann/slide/005.csv").is_file() and fits(page)
            keep(page, "studio-phone.png")
            board.unplug()
            expect(page.locator("#problem")).to_contain_text("is gone")
    assert faults == []


@pytest.mark.slow
def test_a_camera_and_a_failed_training(project, clips, page):
    spliced("hand.mp4", [(clips / "square/3.mp4", 0, 30)])
    for label in ("a&amp;b", "b"):
        Path("takes/ann", label).mkdir(parents=True)
        Path("takes/ann", label, "001.csv").write_text("damaged")
    with studio_in(page, "hand.mp4"):
        expect(page.locator("#health")).to_contain_text(re.compile("hands in view1"))
        expect(page.locator("#gestures")).to_contain_text("a&amp;b")
        click(page, "Train")
        expect(page.get_by_role("alert")).to_contain_text("The training failed")
        page.set_viewport_size({"width": 390, "height": 800})
        assert fits(page)


@pytest.fixture
def client(tmp_path):
    (tmp_path / "secret.csv").write_text("mine")
    app = create_app(Studio(tmp_path / "takes", Source("-")), "key", 8000)
    app.config["SERVER_NAME"] = "127.0.0.1:8000"
    return app.test_client()


def test_it_answers_only_its_own_page_with_the_token(client):
    assert client.get("/?token=key").status_code == 200
    for path in ("/", "/state", "/contents?token=wrong", "/static/studio.js", "/?token=%C3%A9"):
        assert client.get(path).status_code == 403
    for headers in ({"Origin": "http://example.org"}, {"Host": "example.org:8000"}):
        assert client.post("/train?token=key", json={}, headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("action", "values"),
    [
        ("add_gesture", {"name": "../up"}),
        ("set_person", {"name": "/tmp"}),
        ("discard", {"take": "../secret.csv"}),
        ("restore", {"take": "../../secret.csv"}),
        ("record", {"gestures": [".."], "takes": 1, "seconds": 1}),
        ("record", {"gestures": "nothing", "takes": "many"}),
        ("correct", {"number": 1, "label": ".."}),
    ],
)
def test_a_request_cannot_name_a_path_outside_the_folder(client, tmp_path, action, values):
    before = sorted(tmp_path.rglob("*"))
    answer = client.post(f"/{action}?token=key", json=values)
    assert answer.status_code == 400 and json.loads(answer.data)["error"]
    assert sorted(tmp_path.rglob("*")) == before
