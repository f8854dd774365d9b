import json

import pytest
from helpers import runs_in

from gesturelab.evaluation.events import Stream, Truth, event_metrics
from gesturelab.model.spotting.events import Event


def test_event_metrics_on_a_worked_example():
    truths = [Truth(1, 3, "push"), Truth(10, 12, "pull"), Truth(20, 22, "push")]
    events = [
        Event(1, 2, "push", 1),  # right, and half a second late
        Event(2, 3, "push", 1),  # the same gesture again
        Event(10, 12, "push", 1),  # the wrong label
        Event(21, 22.5, "push", 1),  # right, and 1.5 s late
    ]
    metrics = event_metrics([Stream("a", 30, truths, events, [3.5, 4, 13, 23.5])])
    assert [found[-1] for found in metrics.pop("timelines")[0]["found"]] == [1, 0, 0, 1]
    assert metrics == pytest.approx(
        {"events_true": 3, "events_found": 4, "event_precision": 1 / 2, "event_recall": 2 / 3}
        | {"event_f1": 4 / 7, "false_alarms_per_minute": 4}
        | {"event_delay_s": 1, "events_within_1_s": 1 / 2}
        | {"background_minutes": 24 / 60, "background_actions_per_minute": 0}
    )


def test_streams_with_fidgeting_are_scored_tracked_and_drawn(project, cli):
    streams = ["dataset=sim_wifi_streams", "wifi.simulator.people=3", "wifi.simulator.streams=2"]
    assert (
        cli(
            "run", *streams, "split.held_out=last", "split.by=person", "spotting=true", "out=out"
        ).status
        == 0
    )
    (run,) = runs_in(project)
    assert run.data.metrics["event_f1"] > 0.8
    assert run.data.metrics["false_alarms_per_minute"] < 2
    assert cli("report").status == 0
    assert "p3_stream_1.dat" in (project / "build" / "report.html").read_text()

    assert cli("run", *streams, "dataset.where.person=[1,2]", "out=two").status == 0
    folder = next(project.glob("build/cache/*/simulated/sim_wifi_streams-*/"))
    scored = json.loads(
        cli("score", "two", folder, "dataset.background=nothing", "--spot", "--json").out
    )
    assert scored["event_f1"] == pytest.approx(run.data.metrics["event_f1"])

    stream = folder / "p3_stream_1.dat"
    assert "with a score of only" in cli("spot", "two", stream, "--rejected").err
    strict, eager = (cli("spot", "two", stream, "--sensitivity", one).out for one in (0.001, 0.999))
    assert len(strict.splitlines()) < len(eager.splitlines())
