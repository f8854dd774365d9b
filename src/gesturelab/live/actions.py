"""Making an event do something. Each action has a thread, so that none can stall spotting."""

import json
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import Any, Protocol, Self
from urllib.parse import SplitResult, unquote, urlsplit

from gesturelab.core.errors import InputError
from gesturelab.model.spotting.events import Event

OSC_ADDRESS = "/gesture"
MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}
PATIENCE_S = 2  # for a receiver or a command, with one event
ANSWER_S = 1  # within which a broker must show that it is awake
MOST_WAITING = 1000  # events
MOST_RUNNING = 16  # commands
_NO_ANSWER = "the broker does not answer"


class Action(Protocol):
    name: str
    drops_late_events: bool

    def __call__(self, event: Event) -> None:
        """Raises OSError if the event was not delivered."""


class Osc:
    drops_late_events = True

    def __init__(self, url: SplitResult) -> None:
        from pythonosc.udp_client import SimpleUDPClient

        self.name = f"osc://{url.hostname}:{url.port}"
        if not url.port or url.path.strip("/"):
            raise InputError("--send: give osc://HOST:PORT")
        try:
            self._client = SimpleUDPClient(str(url.hostname), url.port, family=socket.AF_INET)
        except OSError as error:
            raise InputError(f"--send {self.name}: {error.strerror}") from None

    def __call__(self, event: Event) -> None:
        self._client.send_message(OSC_ADDRESS, [event.label, event.confidence])


class Mqtt:
    """An event that cannot be delivered now is dropped: a late one would act at a wrong moment."""

    drops_late_events = True

    def __init__(self, url: SplitResult) -> None:
        from paho.mqtt.client import CallbackAPIVersion, Client

        self._topic = unquote(url.path.removeprefix("/"))
        self.name = f"{url.scheme}://{url.hostname}/{self._topic}"
        if not self._topic or url.fragment or set("+#") & set(self._topic):
            raise InputError("--send: give mqtt://HOST/TOPIC, with no + or # in the topic")
        self._client = Client(CallbackAPIVersion.VERSION2)
        if url.username:
            self._client.username_pw_set(unquote(url.username), unquote(url.password or ""))
        if url.scheme == "mqtts":
            self._client.tls_set()
        self._answers: Queue[int] = Queue()
        self._client.on_unsubscribe = lambda _client, _data, number, *_: self._answers.put(number)
        self._cause = _NO_ANSWER
        self._client.on_connect, self._client.on_connect_fail = self._on_answer, self._on_failure
        self._client.reconnect_delay_set(1, PATIENCE_S)
        self._client.connect_async(str(url.hostname), url.port or MQTT_PORTS[url.scheme])
        self._client.loop_start()
        self._patient_until = time.monotonic() + PATIENCE_S

    def __call__(self, event: Event) -> None:
        while not self._client.is_connected() and time.monotonic() < self._patient_until:
            time.sleep(0.01)
        if self._is_awake():
            message = self._client.publish(self._topic, json.dumps(event._asdict()))
            with suppress(RuntimeError):  # it is not connected
                message.wait_for_publish(PATIENCE_S)
                if message.is_published():
                    return
        raise OSError(self._cause)

    def _on_answer(self, _client: Any, _data: Any, _flags: Any, reason: Any, *_: Any) -> None:
        self._cause = (
            f"the broker refuses the login ({reason})" if reason.is_failure else _NO_ANSWER
        )

    def _on_failure(self, *_: Any) -> None:
        """paho calls this while it handles the error, and does not pass it."""
        error, self._cause = sys.exception(), _NO_ANSWER
        if isinstance(error, ssl.SSLCertVerificationError):
            self._cause = (
                f"the broker's certificate is not trusted ({error.verify_message}). For a private "
                "one, set SSL_CERT_FILE to the file of its authority"
            )

    def _is_awake(self) -> bool:
        """Ask first: a stalled broker would find the event in its socket later, and pass it on."""
        _, question = self._client.unsubscribe(self._topic)
        with suppress(Empty):
            while question is not None:
                if self._answers.get(timeout=ANSWER_S) == question:
                    return True
        return False


class Command:
    """The event is only in its environment. The next waits for it, but not for long."""

    drops_late_events = False

    def __init__(self, command: str) -> None:
        self.name, self._command = "--exec", command
        self._running: list[subprocess.Popen] = []

    def __call__(self, event: Event) -> None:
        self._running = [one for one in self._running if one.poll() is None]
        if len(self._running) >= MOST_RUNNING:
            raise OSError(f"{MOST_RUNNING} earlier commands are still running")
        variables = {f"GESTURE_{key.upper()}": str(one) for key, one in event._asdict().items()}
        process = subprocess.Popen(
            self._command, shell=True, env=os.environ | variables, stdin=subprocess.DEVNULL
        )
        self._running.append(process)
        with suppress(subprocess.TimeoutExpired):
            if status := process.wait(PATIENCE_S if len(self._running) == 1 else 0):
                raise OSError(f"the command ended with status {status}")


def receiver_at(text: str) -> Action:
    try:
        url = urlsplit(text)
        is_address = url.hostname and url.port != 0
    except ValueError:  # its port is no number
        is_address = False
    if not is_address or url.scheme not in ("osc", *MQTT_PORTS):
        raise InputError("--send: give osc://HOST:PORT or mqtt://HOST[:PORT]/TOPIC")
    return Osc(url) if url.scheme == "osc" else Mqtt(url)


class Actions:
    """Call it with each event, inside a `with` block. `notify` is told when one fails."""

    def __init__(self, actions: Sequence[Action], notify: Callable[[str], object]) -> None:
        self._notify = notify
        self._queues: list[Queue[tuple[float, Event] | None]] = [
            Queue(MOST_WAITING) for _ in actions
        ]
        self._threads = [
            threading.Thread(target=self._deliver, args=pair, daemon=True)
            for pair in zip(actions, self._queues, strict=True)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __call__(self, event: Event) -> None:
        for queue in self._queues:
            try:
                queue.put_nowait((time.monotonic(), event))
            except Full:
                self._notify(f"an action is {MOST_WAITING} events behind, and misses one")

    def __exit__(self, error: type | None, *_: object) -> None:
        """At the end of a stream, all its events are still delivered."""
        for queue, thread in () if error else zip(self._queues, self._threads, strict=True):
            queue.put(None)
            thread.join()

    def _deliver(self, action: Action, queue: "Queue[tuple[float, Event] | None]") -> None:
        is_failing = False
        for came, event in iter(queue.get, None):
            if is_failing and action.drops_late_events and time.monotonic() - came > ANSWER_S:
                continue
            try:
                action(event)
            except OSError as error:
                if not is_failing:
                    self._notify(f"{action.name} misses events: {error.strerror or error}")
                is_failing = True
            else:
                if is_failing:
                    self._notify(f"{action.name} works again")
                is_failing = False
