import multiprocessing
import os
import re
import shutil
from functools import cache
from types import SimpleNamespace

import pytest
import yaml
from helpers import MIRROR, REPOSITORY, params, recipe, settings, split
from hypothesis import settings as hypothesis_settings

import gesturelab
from gesturelab.cli import main
from gesturelab.data.fetch import fetch
from gesturelab.data.public import open_public
from gesturelab.data.simulated import open_simulated
from gesturelab.sensors import get_sensor

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None
)
hypothesis_settings.load_profile("seeded")
multiprocessing.set_start_method("spawn", force=True)  # as on Windows and macOS
os.environ.pop("MLFLOW_TRACKING_URI", None)  # tests never write to someone's real store


def pytest_collection_modifyitems(items):
    """The slow files start first, so that the two workers end together."""
    items.sort(key=lambda item: item.path.parent.name not in ("workflow", "live"))


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="session")
def simulated(scratch):
    return lambda sensor: open_simulated(
        f"sim_{sensor}", get_sensor(sensor), settings(sensor), 0, scratch
    )


@pytest.fixture(scope="session")
def trained(simulated, scratch):
    """The result of a small simulated experiment."""

    @cache
    def train(sensor, method="default"):
        return gesturelab.evaluate(
            simulated(sensor), recipe(sensor, method), split(by="random", folds=3), scratch
        )

    return train


@pytest.fixture(scope="session")
def public(scratch):
    def open_set(name):
        if not any(MIRROR.glob(f"{name}.tar*")):
            pytest.skip("needs the real recordings in GESTURELAB_MIRROR")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GESTURELAB_MIRROR", str(MIRROR))
            fetch(name, scratch / "data" / name, scratch / "downloads")
        return open_public(name, scratch / "data" / name)

    return open_set


@pytest.fixture
def tracker_models(scratch, monkeypatch):
    """Fetched as a user would, into a folder of the tests' own."""
    from gesturelab.sensors.skeleton.video.tracker_models import fetch_models

    if not (built := REPOSITORY / "build" / "trackers").is_dir():
        pytest.skip("needs the tracker models that `make test` builds")
    monkeypatch.setenv("XDG_DATA_HOME", str(scratch / "home"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GESTURELAB_MIRROR", str(built))
        fetch_models("holistic_landmarker")
    return built


@pytest.fixture
def clips(scratch, tracker_models):
    """The folder of real videos of a hand."""
    if not (MIRROR / "ego_gestures.tar").is_file():
        pytest.skip("needs the real videos in GESTURELAB_MIRROR")
    if not (scratch / "clips").is_dir():
        shutil.unpack_archive(MIRROR / "ego_gestures.tar", scratch / "clips", filter="data")
    return next((scratch / "clips").iterdir())


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_context(viewport={"width": 1400, "height": 900}).new_page()
        page.set_default_timeout(60_000)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        yield page
        browser.close()


@pytest.fixture(scope="session")
def formats():
    if not (MIRROR / "formats").is_dir():
        pytest.skip("needs the sample captures in GESTURELAB_MIRROR")
    return MIRROR / "formats"


@pytest.fixture(scope="session")
def empty_store(scratch):
    from gesturelab.tracking.store import local_uri

    local_uri(scratch)
    return scratch / "mlflow.db"


@pytest.fixture
def project(tmp_path, monkeypatch, empty_store, scratch, request):
    """A small project, as the current folder. The quick tests share one cache."""
    root = tmp_path / "my lab"
    (root / "conf").mkdir(parents=True)
    (root / "params.yaml").write_text(yaml.safe_dump(params()))
    shutil.copy(empty_store, root)
    if not request.node.get_closest_marker("slow"):
        (root / "build").mkdir()
        (root / "build" / "cache").symlink_to(scratch)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
