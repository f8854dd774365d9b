"""Find the sensor that takes what a source delivers. Each sensor declares its own inlets."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from gesturelab.core.description import FileDescription
from gesturelab.core.errors import InputError, Unplugged
from gesturelab.core.files import peek
from gesturelab.core.sensor import Delivery, Sensor
from gesturelab.io import number_lines
from gesturelab.io.links import Link, lines_in, of_table
from gesturelab.io.number_lines import TimedLine
from gesturelab.sensors import BUILT_IN, get_sensor

PIPE_HEAD = 2**14  # bytes, from which a pipe's sensor is told
SERIAL_HEAD = 12  # likewise, of a serial port's last lines


def of_delivery(kind: Delivery, delivered: Any, description: FileDescription) -> Link:
    """Link pictures, sound or datagrams, each of which only one sensor takes."""
    (sensor,) = _takers(kind)
    return replace(sensor.inlets[kind].link(delivered, description), sensor=sensor.name)


def of_pipe(file: BinaryIO, name: str | None, description: FileDescription) -> Link:
    """Link a pipe. If no sensor knows its first bytes, it is a table of the named one."""
    if name and "bytes" not in get_sensor(name).inlets:  # so a slow table need not fill the head
        return _of_table(lines_in(file), name, description)
    takers = _takers("bytes")
    head, file = peek(file, PIPE_HEAD)
    if sensor := _recogniser(takers, "bytes", head):
        return replace(sensor.inlets["bytes"].link(file, description), sensor=sensor.name)
    if name is None:
        raise InputError("nothing in it says which sensor it is from: give --sensor")
    return _of_table(lines_in(file), name, description)


def of_lines(lines: Iterator[TimedLine], name: str | None, description: FileDescription) -> Link:
    """Wait until a serial port's lines show their sensor. Plain numbers are the named one's."""
    takers = _takers("lines")
    head: list[TimedLine] = []
    for line in lines:
        head = [*head[1 - SERIAL_HEAD :], line]
        text = b"".join(line.data for line in head)
        again = chain(head, lines)
        if name and number_lines.recognises(text):
            return _of_table(
                number_lines.as_table(again), name, number_lines.described(description)
            )
        if sensor := _recogniser(takers, "lines", text):
            return replace(sensor.inlets["lines"].link(again, description), sensor=sensor.name)
    raise Unplugged("it has stopped")


def _of_table(lines: Iterable[bytes], name: str, description: FileDescription) -> Link:
    read = partial(get_sensor(name).pieces_in, description=description)
    return replace(of_table(lines, read), sensor=name)


def _takers(kind: Delivery) -> list[Sensor]:
    return [sensor for sensor in map(get_sensor, BUILT_IN) if kind in sensor.inlets]


def _recogniser(takers: list[Sensor], kind: Delivery, head: bytes) -> Sensor | None:
    for sensor in takers:
        recognises = sensor.inlets[kind].recognises
        if recognises and recognises(head):
            return sensor
    return None
