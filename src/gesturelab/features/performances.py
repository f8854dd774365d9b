"""From an index's rows to performances: each only once, and with all its views."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gesturelab.core.errors import InputError
from gesturelab.data.index import Row, name_of, natural


@dataclass(frozen=True)
class Performances:
    members: list[list[int]]  # per performance, its rows of the index in the order of their views
    rows: list[Row]  # per performance, the columns on which those agree, and the first one's file
    duplicates: list[list[str]]  # groups of files with the same content


def gather(rows: Sequence[Row], digests: Sequence[str], fuse: bool) -> Performances:
    """Keep one of each identical recording, or none if their labels differ, and fuse views."""

    def by_view(i: int) -> list[str | int]:
        return natural(rows[i].get("view", ""))

    copies = defaultdict(list)
    for i, digest in enumerate(digests):
        copies[digest].append(i)
    performances: dict[object, list[int]] = defaultdict(list)
    for same in copies.values():
        same.sort(key=by_view)
        if len({rows[i]["label"] for i in same}) == 1:
            recording = rows[same[0]].get("recording") if fuse else None
            performances[recording or same[0]].append(same[0])
    members = [sorted(views, key=by_view) for views in performances.values()]
    if not members:
        raise InputError(
            "every recording is listed under several labels; to cut gestures "
            "from one file, give the columns start_s and end_s"
        )
    duplicates = [[name_of(rows[i]) for i in same] for same in copies.values() if len(same) > 1]
    return Performances(
        members, [_shared([rows[i] for i in views]) for views in members], duplicates
    )


def _shared(views: list[Row]) -> Row:
    first = views[0]
    for column in ("label", "person"):
        if other := [view for view in views if view.get(column) != first.get(column)]:
            raise InputError(
                f"{first['file']} and {other[0]['file']} share the recording "
                f"{first['recording']!r}, but differ in {column}. "
                "Views of one performance must agree: correct the manifest"
            )
    agreed = {key: value for key, value in first.items() if all(v[key] == value for v in views)}
    return agreed | {
        key: first[key] for key in ("file", "bundle_item", "start_s", "end_s") if key in first
    }
