"""What the numbered classes of the public sets are, after their authors. hn_gestures names none."""

from collections.abc import Iterable
from itertools import count


def _numbered(names: str, numbers: Iterable[int] | None = None) -> dict[str, str]:
    return dict(zip(map(str, numbers or count(1)), names.split(", "), strict=False))


CLASS_NAMES = {
    "wiar_distance": _numbered(
        "horizontal arm wave, high arm wave, two-hand wave, high throw, draw X, draw tick, "
        "toss paper, forward kick, side kick, bend, clap, walk, phone call, drink, sit down, squat"
    ),
    "nw_ucla": _numbered(
        "pick up with one hand, pick up with two hands, drop trash, walk around, sit down, "
        "stand up, donning, doffing, throw, carry",
        (1, 2, 3, 4, 5, 6, 8, 9, 11, 12),
    ),
    "utd_mhad": _numbered(
        "swipe left, swipe right, wave, clap, throw, cross arms, basketball shot, draw X, "
        "circle clockwise, circle counterclockwise, draw triangle, bowling, boxing, "
        "baseball swing, tennis swing, arm curl, tennis serve, push, knock, catch, "
        "pick up and throw, jog, walk, sit to stand, stand to sit, lunge, squat"
    ),
    "shrec17": _numbered(
        "grab, tap, expand, pinch, rotate clockwise, rotate counterclockwise, swipe right, "
        "swipe left, swipe up, swipe down, swipe X, swipe +, swipe V, shake"
    ),
    "sfinge3d": _numbered(
        "one, two, three, four, OK, pinch, grab, expand, tap, swipe left, swipe right, swipe V, "
        "swipe O"
    ),
}
