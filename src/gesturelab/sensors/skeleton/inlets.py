"""Take a camera's pictures live. A take holds their landmarks, as CSV."""

from collections.abc import Iterable

from gesturelab.core.description import FileDescription
from gesturelab.core.sensor import Delivery, Inlet
from gesturelab.io.links import Link, Piece
from gesturelab.io.video import Frame
from gesturelab.sensors.skeleton.video import reading


def of_pictures(frames: Iterable[Frame], description: FileDescription) -> Link:
    header = reading.table_header(description).encode()
    pieces = (
        Piece(recording, reading.table_row(frame.seconds, landmarks).encode(), header, frame)
        for frame, landmarks, recording in reading.followed(frames, description)
    )
    keys = reading.settled_for_video(description).model_dump(include={"tracker", "tracker_digest"})
    return Link(".csv", pieces, keys=keys)


INLETS: dict[Delivery, Inlet] = {"pictures": Inlet(of_pictures)}
