"""The studio in Chromium: on simulated boards behind a pseudo-terminal, and on replayed video."""

import json
import re
import shlex
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, keep, runs_in, wait_until
from playwright.sync_api import expect
from replay import Arduino, Esp32, Room, performances, running, spliced, wrist_takes

import gesturelab
from gesturelab.io.video import frames_in
from gesturelab.live.sources import Source
from gesturelab.live.studio.server import create_app
from gesturelab.live.studio.studio import Studio

expect.set_options(timeout=60_000)
NOTE_TONES = """
    window.tones = [];
    window.OscillatorNode = class extends OscillatorNode {
        constructor(context, options) { super(context, options); tones.push(options.frequency); }
    };
"""


@contextmanager
def studio_in(page, source):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    with running("studio", "takes", "--from", source) as process:
        page.goto(process.stdout.readline().split()[-1])
        yield
    assert faults == []


@pytest.fixture
def wrist(project, simulated):
    """A board on a wrist, at the port `port`. `wrist.perform(label)` makes a gesture."""
    board = Arduino(project / "port")
    with Room(wrist_takes(simulated("channels")), board.send, noise=0.1) as room:
        room.board = board
        yield room


def copy_takes(dataset, person, name, labels=("swipe", "punch"), most=6):
    for label in labels:
        Path("takes", name, label).mkdir(parents=True, exist_ok=True)
        for row in dataset.where({"person": person, "label": label}).rows[:most]:
            shutil.copy(dataset.source(row), f"takes/{name}/{label}/{row['take']:0>3}.csv")
    Path("takes/.source.json").write_text('{"sensor": "channels"}')


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def card(page, label):
    return page.get_by_role("group", name=label, exact=True)


def files():
    return sorted(str(file.relative_to("takes")) for file in Path("takes").glob("[!.]*/*/0*"))


def named_rightly(tested, learnt):
    """By a plain fit to the other person's takes, as in “ann 11 of 12”."""
    own, others = (sorted(Path("takes", name).glob("*/0*")) for name in (tested, learnt))
    model = gesturelab.GestureClassifier("channels", kernels=SMALL["channels.kernels.count"])
    model.fit(others, [file.parent.name for file in others])
    right = sum(model.predict(own) == [file.parent.name for file in own])
    return f"{tested} {right} of {len(own)}"


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def pixels(canvas):
    return canvas.evaluate("canvas => canvas.toDataURL()")


def state_of(page):
    return page.request.get(page.url.replace("/?", "/state?")).json()


def perform_prompts(page, room):
    """As a person does, who watches the prompt."""
    expect(page.locator("#stop")).to_be_visible()
    done = set()
    while (prompt := state_of(page)["prompt"])["on"]:
        if prompt["state"] == "now" and prompt["number"] not in done:
            done.add(prompt["number"])
            room.perform(prompt["label"])
        page.wait_for_timeout(30)


def test_recording_and_tidying_takes(wrist, page):
    page.add_init_script(NOTE_TONES)
    with studio_in(page, "serial:port"):
        expect(page.locator("#health")).to_contain_text("channels: 3")
        click(page, "Train")
        expect(page.get_by_role("alert")).to_contain_text("Record two gestures")
        for name in ("swipe", "a&amp;b"):
            page.get_by_label("New gesture").fill(name)
            click(page, "Add")
            expect(card(page, name)).to_contain_text("0 takes")
        page.get_by_label("Takes", exact=True).fill("0")
        click(card(page, "swipe"), "Record")
        expect(page.get_by_role("alert")).to_have_text("the number of takes must be from 1 to 1000")
        page.get_by_label("Takes", exact=True).fill("1")
        page.get_by_label("Seconds").fill("1.5")

        page.get_by_label("Person").fill("Bob K.")
        click(card(page, "swipe"), "Record")
        page.wait_for_timeout(500)
        expect(page.locator("#person-fault")).to_contain_text("cannot be a folder's name")
        expect(page.get_by_label("Person")).to_have_value("Bob K.")
        assert not state_of(page)["prompt"]["on"]

        other = page.context.new_page()
        other.goto(page.url)
        expect(other.get_by_label("Person")).to_have_value("me")
        page.get_by_label("Person").fill("ann")
        click(page, "Record all")
        expect(other.get_by_label("Person")).to_have_value("ann")
        other.close()
        perform_prompts(page, wrist)
        wait_until(lambda: page.evaluate("tones") == [880, 440, 880, 440], 10)

        page.reload()
        expect(page.get_by_label("Seconds")).to_have_value("1.5")
        expect(page.get_by_label("Takes", exact=True)).to_have_value("1")
        click(card(page, "nothing"), "Record")
        perform_prompts(page, wrist)
        assert files() == ["ann/a&amp;b/001.csv", "ann/nothing/001.csv", "ann/swipe/001.csv"]
        background = gesturelab.read("takes/ann/nothing/001.csv", "channels")
        assert background.seconds == pytest.approx(1.5, abs=0.2) and background.values.shape[1] == 3

        thumbnail, seen = card(page, "swipe").locator("canvas"), set()
        wait_until(lambda: seen.add(pixels(thumbnail)) or len(seen) > 3, 20)
        page.get_by_title("Take 1 of “swipe” by ann").click()
        click(page, "Record again")
        perform_prompts(page, wrist)
        assert Path("takes/.discarded/ann/swipe/001.csv").is_file()

        page.get_by_title("Take 2 of “swipe” by ann").click()
        page.locator("#take-label").select_option("a&amp;b")
        page.get_by_label("Made by").fill("cy")
        click(page, "Move")
        expect(card(page, "a&amp;b")).to_contain_text("2 takes")
        page.once("dialog", lambda dialog: dialog.accept("wave"))
        click(card(page, "a&amp;b"), "Rename")
        expect(card(page, "wave")).to_contain_text("2 takes")
        assert files() == ["ann/nothing/001.csv", "ann/wave/001.csv", "cy/wave/001.csv"]
        page.once("dialog", lambda dialog: dialog.accept())
        click(card(page, "wave"), "Delete")
        expect(card(page, "wave")).to_have_count(0)
        page.get_by_text("Discarded takes").click()
        page.locator("#discarded .line", has_text="by cy").get_by_role("button").click()
        expect(card(page, "wave")).to_contain_text("1 take")
    expect(page.get_by_role("alert")).to_contain_text("The studio has stopped")


def test_training_the_live_answer_and_corrections(wrist, simulated, project, page):
    copy_takes(simulated("channels"), "1", "ann")
    copy_takes(simulated("channels"), "2", "bob", labels=["swipe"], most=1)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 1280, "height": 760})
    answer, events = page.locator("#answer"), page.locator("#events")
    with studio_in(page, "serial:port"):
        click(page, "Train")
        expect(answer).to_have_text("nothing")
        expect(answer).to_be_in_viewport()
        page.wait_for_timeout(3000)
        shares = [int(text[:-1]) for text in page.locator("#bars output").all_inner_texts()]
        assert max(shares[:2]) < 20 and shares[2] > 80
        expect(page.locator("#score")).to_contain_text("of 13 takes were named correctly")
        assert runs_in(project)[0].info.run_id in page.locator("#score").inner_text()

        page.get_by_label("Person").fill("ann")
        page.get_by_label("Person").blur()
        wrist.perform("swipe")
        expect(answer).to_have_text("swipe")
        keep(page, "studio.png", wait_ms=200)
        page.get_by_label("Person").fill("bob")
        page.get_by_label("Person").blur()
        events.locator(".line").first.hover()
        rows = events.inner_text()
        assert re.match(r"swipe\s+\d+:\d\d:\d\d", rows)
        wrist.perform("punch")
        expect(answer).to_have_text("punch")
        assert events.inner_text() == rows
        events.get_by_label("It was").first.select_option("swipe")
        expect(events).to_contain_text("Filed as swipe")
        assert "ann/swipe/007.csv" in files()

        def learnt():
            return gesturelab.load("takes/.studio/model").trained_on["recordings"]

        wait_until(lambda: state_of(page)["phase"] != "training" and learnt() == 14)
        page.get_by_title("Take 7 of “swipe” by ann").click()
        click(page, "Discard")
        wait_until(lambda: state_of(page)["phase"] != "training" and learnt() == 13)

        page.get_by_label("It misses").select_option("punch")
        click(page, "Teach it one more take")
        perform_prompts(page, wrist)
        wait_until(lambda: state_of(page)["phase"] != "training" and learnt() == 14)
        each = f"{named_rightly('ann', 'bob')}, {named_rightly('bob', 'ann')}"
        expect(page.locator("#score")).to_contain_text(f"had not seen them: {each}.")

        page.get_by_title("Take 1 of “punch” by ann").first.click()
        click(page, "Discard")
        expect(page.locator("#stale")).to_contain_text("older than the takes")
        page.get_by_label("Sensitivity").fill("0.7")
        expect(page.locator("#command")).to_contain_text("--sensitivity 0.7")
        click(page, "Copy the command")
        command = shlex.split(page.evaluate("navigator.clipboard.readText()"))
        assert command[:2] == ["gesturelab", "spot"] and command[3:5] == ["--from", "serial:port"]
        click(page, "Copy the Python")
        exec(page.evaluate("navigator.clipboard.readText()"), {"frames": np.ones((99, 3))})
        with page.expect_download() as download:
            page.get_by_text("Download the model").click()
        zipfile.ZipFile(download.value.path()).extractall("copy")
        assert gesturelab.load("copy/model").labels == ["punch", "swipe"]

    page.set_viewport_size({"width": 390, "height": 800})
    with studio_in(page, "serial:port"):
        expect(answer).to_have_text("nothing")
        expect(answer).to_be_in_viewport()
        assert fits(page)
        keep(page, "studio-phone.png")


def test_a_board_that_comes_late_and_goes(project, simulated, page):
    board = Esp32(project / "port")
    board.unplug()
    with Room(performances(simulated("wifi")), board.send), studio_in(page, "serial:port"):
        expect(page.locator("#problem")).to_contain_text("plug the board in")
        board.plug_in()
        expect(page.locator("#health")).to_contain_text("100 Hz")
        click(card(page, "nothing"), "Record")
        expect(page.locator("#prompt")).to_have_class("now")
        board.unplug()
        expect(page.locator("#problem")).to_contain_text("is gone")
        expect(page.locator("#prompt")).to_have_class("wait")


def test_the_answer_returns_after_a_board_with_another_sketch(wrist, simulated, page):
    copy_takes(simulated("channels"), "1", "ann")
    board, send = wrist.board, wrist.send
    with studio_in(page, "serial:port"):
        click(page, "Train")
        expect(page.locator("#answer")).to_have_text("nothing")
        board.unplug()
        wrist.send = lambda *_: board.print("1,2")
        board.plug_in()
        expect(page.get_by_role("alert")).to_contain_text("2 here, but 3")
        board.unplug()
        wrist.send = send
        board.plug_in()
        expect(page.locator("#answer")).to_have_text("nothing")
        expect(page.get_by_role("alert")).to_be_hidden()


def test_copied_takes_play_once_the_board_has_come(wrist, simulated, page):
    copy_takes(simulated("channels"), "1", "ann", labels=["swipe"], most=1)
    Path("takes/.source.json").unlink()
    wrist.board.unplug()
    with studio_in(page, "serial:port"):
        thumbnail = card(page, "swipe").locator("canvas")
        blank = pixels(thumbnail)
        page.wait_for_timeout(1000)
        wrist.board.plug_in()
        wait_until(lambda: pixels(thumbnail) != blank, 20)


@pytest.mark.parametrize(
    ("gestures", "words"),
    [(["swipe", "punch"], "At a sensitivity of 0.7"), (["swipe"], "record a second gesture")],
)
def test_the_sentence_on_false_actions(project, simulated, gestures, words):
    from gesturelab.live.studio.scoring import score
    from gesturelab.live.takes import takes_in

    for person, name in (("1", "ann"), ("2", "bob")):
        copy_takes(simulated("channels"), person, name, labels=[*gestures, "triangle"])
        Path("takes", name, "triangle").rename(Path("takes", name, "nothing"))
    arguments = ["dataset=folder", "dataset.sensor=channels", "dataset.path=takes"]
    found = score(Path("takes"), takes_in(Path("takes")), arguments, 0.7)
    assert words in found["sentences"][-1]


def test_a_folder_of_another_sensor_is_left_alone(project, simulated, page):
    copy_takes(simulated("channels"), "1", "ann")
    Path("takes/.studio").mkdir()
    (memory := Path("takes/.studio/studio.json")).write_text(before := '{"person": "ann"}')
    board = Esp32(project / "port")
    with Room(performances(simulated("wifi")), board.send), studio_in(page, "serial:port"):
        expect(page.locator("#problem")).to_contain_text("holds takes of the sensor channels")
        assert len(state_of(page)["problem"]) < 250 and memory.read_text() == before
        expect(card(page, "swipe")).to_contain_text("6 takes")


def test_a_cameras_picture_is_mirrored_and_not_kept(project, clips, page):
    spliced("hand.mp4", [(clips / "square/3.mp4", 90, 1)])
    first = next(iter(frames_in(Path("hand.mp4")))).pixels()
    with studio_in(page, "hand.mp4"):
        expect(page.locator("#health")).to_contain_text("hands in view: 1")
        wait_until(lambda: page.locator("#view").evaluate("view => view.width") == first.shape[1])
        page.wait_for_timeout(300)
        read = "view => [...view.getContext('2d').getImageData(0, 0, view.width, view.height).data]"
        shown = np.reshape(page.locator("#view").evaluate(read), (*first.shape[:2], 4))[..., :3]
        assert np.median(np.abs(shown - first[:, ::-1])) < 5 < np.median(np.abs(shown - first))
        rows, columns = np.nonzero((shown == (0x2F, 0xD6, 0xA3)).all(axis=2))
        hand = gesturelab.read(clips / "square/3.mp4").values[0, :21] * len(first) / 1000
        assert columns.mean() == pytest.approx(first.shape[1] - hand[:, 0].mean(), abs=15)
        assert rows.mean() == pytest.approx(-hand[:, 1].mean(), abs=15)

        page.get_by_label("Takes", exact=True).fill("1")
        page.get_by_label("Seconds").fill("1")
        for videos in (0, 1):
            page.get_by_label("Keep the video").set_checked(bool(videos))
            click(card(page, "nothing"), "Record")
            expect(card(page, "nothing")).to_contain_text(f"{videos + 1} take")
            assert len(list(Path("takes").rglob("*.mp4"))) == videos


@pytest.mark.slow
def test_real_hands_from_the_first_screen_to_the_findings(project, clips, page):
    from gesturelab.sensors.skeleton.video import reading

    takes = {"up": "5678", "right": "3568", "circlecc": "238", "down": "2458"}
    for label, numbers in takes.items():
        name = {"circlecc": "circle"}.get(label, label)
        for take, number in enumerate(numbers, 1):
            description = reading.UNDESCRIBED
            array = reading.read_video(clips / label / f"{number}.mp4", description)
            rows = map(reading.table_row, array.times, array.values)
            file = Path(
                "takes/ann",
                "right" if (label, take) == ("down", 4) else name,
                f"0{take}{number}.csv",
            )
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(reading.table_header(description) + "".join(rows))
    spliced("hand.mp4", [(clips / "up/6.mp4", 1, 1.2)] * 40, tail_s=0.7)
    with studio_in(page, "hand.mp4"):
        click(page, "Train")
        expect(page.locator("#score .note", has_text="names it down")).to_be_visible(timeout=90_000)
        expect(page.locator(".thumbnail.suspect")).not_to_have_count(0)
        expect(page.locator("#answer")).to_have_text("up")


@pytest.fixture
def client(tmp_path):
    (tmp_path / "secret.csv").write_text("mine")
    app = create_app(Studio(tmp_path / "takes", Source("-")), "key", 8000)
    app.config["SERVER_NAME"] = "127.0.0.1:8000"
    return app.test_client()


def test_it_answers_only_its_own_page_with_the_token(client):
    assert client.get("/?token=key").status_code == 200
    for path in ("/", "/state", "/contents?token=wrong", "/static/main.js", "/?token=%C3%A9"):
        assert client.get(path).status_code == 403
    for headers in ({"Origin": "http://example.org"}, {"Host": "example.org:8000"}):
        assert client.post("/train?token=key", json={}, headers=headers).status_code == 403


def test_scripts_are_served_as_scripts_whatever_the_system_says(tmp_path):
    import mimetypes

    mimetypes.add_type("text/plain", ".js")
    app = create_app(Studio(tmp_path, Source("-")), "key", 8000)
    answer = app.test_client().get("/key/main.js", base_url="http://127.0.0.1:8000")
    assert answer.mimetype == "text/javascript"


@pytest.mark.parametrize(
    ("action", "values"),
    [
        ("add_gesture", {"name": "../up"}),
        ("set_person", {"name": "/tmp"}),
        ("discard", {"take": "../secret.csv"}),
        ("restore", {"take": "../../secret.csv"}),
        ("move", {"take": "../secret.csv", "person": "a", "label": "nothing"}),
        ("rename_gesture", {"name": "..", "new_name": "a"}),
        ("record", {"person": "..", "gestures": ["nothing"]}),
        ("set_recording", {"takes": "many", "seconds": 1, "keeps_video": False}),
        ("correct", {"number": 1, "label": ".."}),
    ],
)
def test_a_request_cannot_name_a_path_outside_the_folder(client, tmp_path, action, values):
    before = sorted(tmp_path.rglob("*"))
    answer = client.post(f"/{action}?token=key", json=values)
    assert answer.status_code == 400 and json.loads(answer.data)["error"]
    assert sorted(tmp_path.rglob("*")) == before
