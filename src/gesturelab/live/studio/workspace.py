"""The studio's folder: an ordinary data set, and in a hidden folder what the studio remembers."""

from pathlib import Path
from typing import Any

from gesturelab.core.errors import InputError
from gesturelab.core.files import read_json, write_json
from gesturelab.data.index import files_in
from gesturelab.live.takes import BACKGROUND, DISCARDED, check_folder, check_name, move_take

MOST_GESTURES = 200


class Workspace:
    def __init__(self, folder: Path) -> None:
        check_folder(folder)
        self.folder, self.own = folder.absolute(), folder.absolute() / ".studio"
        self.run, self.adapted = self.own / "run", self.own / "adapted"
        self._file = self.own / "studio.json"
        self.memory: dict[str, Any] = {"person": "me", "gestures": [], "corrections": []}
        self.remember(**(read_json(self._file) if self._file.exists() else {}))

    def remember(self, **values: Any) -> None:
        self.memory = self.memory | values
        write_json(self._file, self.memory)

    def takes(self, discarded: bool = False) -> list[str]:
        """Each as person/label/FILE."""
        folder = self.folder / DISCARDED if discarded else self.folder
        return [file for file in files_in(folder) if file.count("/") == 2]

    def gestures(self) -> list[str]:
        recorded = (take.split("/")[1] for take in self.takes())
        return [
            one for one in dict.fromkeys([*self.memory["gestures"], *recorded]) if one != BACKGROUND
        ]

    def set_person(self, name: str) -> None:
        check_name(name)
        self.remember(person=name)

    def add_gesture(self, name: str) -> None:
        check_name(name)
        known = [*self.gestures(), BACKGROUND]
        if name.casefold() in map(str.casefold, known):  # one folder, on most systems
            raise InputError(f"There is a gesture {name!r} already")
        if len(known) > MOST_GESTURES:
            raise InputError(f"The studio takes up to {MOST_GESTURES} gestures")
        self.remember(gestures=[*self.memory["gestures"], name])

    def remove_gesture(self, name: str) -> None:
        if any(take.split("/")[1] == name for take in self.takes()):
            raise InputError(f"{name!r} has takes: discard those first")
        self.remember(gestures=[one for one in self.memory["gestures"] if one != name])

    def path_of(self, take: str, discarded: bool = False) -> Path:
        """Only a listed take has one, so a request cannot name another file."""
        if take not in self.takes(discarded):
            raise InputError(f"There is no take {take!r}")
        return self.folder / (DISCARDED if discarded else "") / take

    def discard(self, take: str) -> None:
        self.path_of(take)
        move_take(take, self.folder, self.folder / DISCARDED)

    def restore(self, take: str) -> None:
        self.path_of(take, discarded=True)
        move_take(take, self.folder / DISCARDED, self.folder)
