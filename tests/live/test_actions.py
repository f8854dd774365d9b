"""Events reach a broker and a command, and neither can hold up spotting."""

import json
import shutil
import signal
import socket
import ssl
import subprocess
import time
from contextlib import suppress
from queue import Queue
from types import SimpleNamespace

import pytest
from helpers import free_port, take, wait_until
from paho.mqtt.client import CallbackAPIVersion, Client

import gesturelab
from gesturelab.live import actions
from gesturelab.live.actions import Actions, Command, receiver_at
from gesturelab.live.events import LiveSpotter
from gesturelab.model.spotting.events import Event


@pytest.fixture
def broker():
    if not (program := shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto")):
        pytest.skip("needs mosquitto")

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([program, "-p", str(port := free_port())]) as server:
        wait_until(is_listening)
        yield SimpleNamespace(port=port, process=server)
        server.kill()


def listening(broker):
    heard, client = Queue(), Client(CallbackAPIVersion.VERSION2)
    client.on_subscribe = lambda *_: heard.put("subscribed")
    client.on_message = lambda _client, _data, message: heard.put(message)
    client.connect("127.0.0.1", broker.port)
    client.subscribe("home/#")
    client.loop_start()
    assert heard.get(timeout=20) == "subscribed"
    return heard, client


def test_a_broker_that_stalls_gets_no_late_events(broker):
    (heard, client), notices = listening(broker), []
    with Actions([receiver_at(f"mqtt://127.0.0.1:{broker.port}/home/a")], notices.append) as act:
        act(Event(0, 1, "before", 1))
        assert json.loads(heard.get(timeout=20).payload)["label"] == "before"
        broker.process.send_signal(signal.SIGSTOP)
        for number in range(5):
            act(Event(number, number + 1, "late", 1))
        time.sleep(3)
        broker.process.send_signal(signal.SIGCONT)
        act(Event(9, 10, "after", 1))
    assert json.loads(heard.get(timeout=20).payload)["label"] == "after"
    client.loop_stop()
    assert "misses events" in notices[0] and "works again" in notices[1]


def test_an_event_reaches_a_real_broker(broker, trained, simulated, cli, tmp_path):
    heard, client = listening(broker)
    trained("wifi").recognizer.save(tmp_path)
    file, url = (
        simulated("wifi").root / "p1_swing_1.dat",
        f"mqtt://127.0.0.1:{broker.port}/home/wave",
    )
    printed = cli("spot", tmp_path, file, "--json", "--send", url).out
    message = heard.get(timeout=20)
    client.loop_stop()
    assert message.topic == "home/wave" and json.loads(message.payload) == json.loads(printed)


def test_a_label_never_becomes_shell_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label = "$(touch made); `touch made` 'a\""
    command = 'echo "$GESTURE_LABEL $GESTURE_CONFIDENCE $GESTURE_START $GESTURE_END" > heard'
    with Actions([Command(command)], print) as act:
        act(Event(1.5, 2.0, label, 0.9))
    assert (tmp_path / "heard").read_text() == f"{label} 0.9 1.5 2.0\n"
    assert not (tmp_path / "made").exists()


def test_every_event_is_handed_over_while_a_receiver_is_stuck(tmp_path, monkeypatch):
    monkeypatch.setattr(actions, "PATIENCE_S", 0.2)
    gate, done, notices = tmp_path / "gate", tmp_path / "done", []
    stuck = Command(f"until test -e '{gate}'; do sleep 0.05; done; echo >> '{done}'")
    dead = receiver_at(f"mqtt://127.0.0.1:{free_port()}/topic")
    with Actions([stuck, dead], notices.append) as act:
        for number in range(5):
            act(Event(number, number + 1, "swing", 1))
        assert not done.exists()
        gate.touch()
    wait_until(lambda: done.exists() and len(done.read_text()) == 5)
    assert len(notices) == 1 and "broker does not answer" in notices[0]


@pytest.mark.parametrize("url", ["osc://127.0.0.1", "mqtt://127.0.0.1", "http://a/b", "osc://a:b"])
def test_a_wrong_address_is_refused(url):
    with pytest.raises(gesturelab.InputError, match="--send: give"):
        receiver_at(url)


def test_rejected_motion_keeps_the_sources_time_after_a_reconnect(trained, simulated):
    model, rejected = trained("wifi").recognizer, []
    capture = take(simulated, "wifi", "swing")

    def arrival(start_s):
        link, piece = SimpleNamespace(sensor="wifi"), SimpleNamespace(recording=capture)
        return SimpleNamespace(link=link, piece=piece, seconds=start_s + capture.seconds)

    spotter = LiveSpotter(model, rejected.append, sensitivity=1e-9)
    assert list(spotter.events([arrival(0), None, arrival(100)])) == []
    first, second = rejected
    assert second.start - first.start == pytest.approx(100, abs=0.01)


def test_a_private_certificate_is_not_called_a_refused_login(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    context, notices = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with socket.create_server(("127.0.0.1", 0)) as server:
        receiver = receiver_at(f"mqtts://127.0.0.1:{server.getsockname()[1]}/topic")
        with suppress(ssl.SSLError), server.accept()[0] as connection:
            context.wrap_socket(connection, server_side=True)
    receiver._client.loop_stop()
    with Actions([receiver], notices.append) as act:
        act(Event(0, 1, "wave", 1))
    assert "certificate is not trusted" in notices[0]
