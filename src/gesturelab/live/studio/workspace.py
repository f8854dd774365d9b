"""The studio's folder: an ordinary data set, and in a hidden folder what the studio remembers."""

from pathlib import Path
from threading import RLock
from typing import Any

from gesturelab.core.errors import InputError
from gesturelab.core.files import read_json, write_json
from gesturelab.live import takes
from gesturelab.live.takes import BACKGROUND, DISCARDED, check_folder, check_name
from gesturelab.model.spotting.events import DEFAULT_SENSITIVITY

MOST_GESTURES = 200
_AT_FIRST: dict[str, Any] = {
    "person": "me",
    "gestures": [],
    "corrections": [],  # the takes that were filed from live events
    "takes_of_each": 10,
    "seconds": 2.5,
    "keeps_video": False,
    "sensitivity": DEFAULT_SENSITIVITY,
}


class Workspace:
    """Nothing is written until the user changes something.

    Attributes:
        version: rises with each change, so that every open page knows when to ask again.
    """

    def __init__(self, folder: Path) -> None:
        check_folder(folder)
        self.folder, self.own = folder.absolute(), folder.absolute() / ".studio"
        self._file, self._lock = self.own / "studio.json", RLock()
        self.memory = _AT_FIRST | (read_json(self._file) if self._file.exists() else {})
        self.version = 0

    def remember(self, **values: Any) -> None:
        with self._lock:
            self.memory = self.memory | values
            write_json(self._file, self.memory)
            self.changed()

    def changed(self) -> None:
        with self._lock:
            self.version += 1

    def takes(self, discarded: bool = False) -> list[str]:
        return takes.takes_in(self.folder / DISCARDED if discarded else self.folder)

    def gestures(self) -> list[str]:
        named = dict.fromkeys([*self.memory["gestures"], *map(label_of, self.takes())])
        return [name for name in named if name != BACKGROUND]

    def person_named(self, name: str) -> str:
        """Check a name, and spell it as its folder is spelt."""
        check_name(name)
        known = {person_of(take).casefold(): person_of(take) for take in self.takes()}
        return known.get(name.casefold(), name)

    def check_label(self, label: str) -> None:
        if label not in (*self.gestures(), BACKGROUND):
            raise InputError(f"There is no gesture “{label}”")

    def add_gesture(self, name: str) -> None:
        self._check_new(name)
        if len(self.gestures()) >= MOST_GESTURES:
            raise InputError(f"The studio takes up to {MOST_GESTURES} gestures")
        self.remember(gestures=[*self.gestures(), name])

    def rename_gesture(self, name: str, new_name: str) -> None:
        self._check_own(name)
        if new_name != name and new_name.casefold() == name.casefold():  # one folder, on some disks
            self.rename_gesture(name, interim := f"{name}~")
            name = interim
        self._check_new(new_name)
        gestures = [new_name if label == name else label for label in self.gestures()]
        for part in ("", DISCARDED):
            for take in self.takes(discarded=bool(part)):
                if label_of(take) == name:
                    self._refile(take, person_of(take), new_name, part)
        self.remember(gestures=gestures)

    def delete_gesture(self, name: str) -> None:
        """Its takes are discarded, and so can be restored."""
        self._check_own(name)
        gestures = [label for label in self.gestures() if label != name]
        for take in self.takes():
            if label_of(take) == name:
                takes.move_take(take, self.folder, self.folder / DISCARDED)
        self.remember(gestures=gestures)

    def _check_own(self, name: str) -> None:
        if name not in self.gestures():
            raise InputError(f"There is no gesture “{name}”")

    def _check_new(self, name: str) -> None:
        check_name(name)
        known = [*self.gestures(), BACKGROUND]
        if name.casefold() in map(str.casefold, known):  # one folder, on most systems
            raise InputError(f"There is a gesture “{name}” already")

    def path_of(self, take: str, discarded: bool = False) -> Path:
        """Only a listed take has one, so a request cannot name another file."""
        if take not in self.takes(discarded):
            raise InputError(f"There is no take “{take}”")
        return self.folder / (DISCARDED if discarded else "") / take

    def move(self, take: str, person: str, label: str) -> None:
        self.path_of(take)
        self.check_label(label)
        person, gestures = self.person_named(person), self.gestures()
        if (person, label) != (person_of(take), label_of(take)):
            self._refile(take, person, label)
            self.remember(gestures=gestures)

    def _refile(self, take: str, person: str, label: str, part: str = "") -> None:
        moved = takes.refile_take(take, self.folder, person, label, part)
        corrections = [moved if name == take else name for name in self.memory["corrections"]]
        self.memory = self.memory | {"corrections": corrections}

    def discard(self, take: str) -> None:
        self.path_of(take)
        gestures = self.gestures()  # its card stays, even if this was its last take
        takes.move_take(take, self.folder, self.folder / DISCARDED)
        self.remember(gestures=gestures)

    def restore(self, take: str) -> None:
        self.path_of(take, discarded=True)
        takes.move_take(take, self.folder / DISCARDED, self.folder)
        self.changed()


def person_of(take: str) -> str:
    return take.split("/")[0]


def label_of(take: str) -> str:
    return take.split("/")[1]
