"""Progress bars in a terminal. The studio shows the same steps."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

T = TypeVar("T")
QUIET_S = 0.5  # work that is done sooner shows no bar


class Step(NamedTuple):
    title: str
    done: int
    total: int | None


_current: list[Step] = []


def progress(items: Iterable[T], title: str, total: int | None, unit: str) -> Iterator[T]:
    from tqdm import tqdm

    bar = tqdm(items, title, total, leave=False, unit=unit, disable=None, delay=QUIET_S)
    try:
        _current[:] = [Step(title, 0, total)]
        for done, item in enumerate(bar, 1):
            _current[:] = [Step(title, done, total)]
            yield item
    finally:
        _current.clear()


def current_step() -> Step | None:
    return next(iter(_current[:]), None)
