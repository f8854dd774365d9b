"""What the names of one level of folders show.

A few spellings are a declaration, and name a column: `train`, `session2`, `room_a`, `2026-03-01`.
Any other word can only raise a doubt, which stops the run.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from gesturelab.data.columns import part_of
from gesturelab.io.columns import LABEL_WORDS, PERSON_WORDS, PLACE_WORDS, SESSION_WORDS

_NUMBERED = re.compile(r"([a-z]+)[\W_]*(?:\d+|(?<=[\W_])[a-z])")  # session2, room_a
_DATE = re.compile(r"(19|20)\d\d\D?[01]?\d\D?[0-3]?\d(\D.*)?|\d\d?[-._]\d\d?[-._]\d{2,4}")
_DAY, _MONTH = r"(0[1-9]|[12]\d|3[01])", r"(0[1-9]|1[0-2])"
_MONTH_NAME = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIKE_A_DATE = re.compile(
    rf"(\d\d)?({_DAY}{_MONTH}|{_MONTH}{_DAY})(\d\d|\d{{4}})?|\d{{1,4}}[-._ ]\d\d?"
    rf"|[\d\W_]*\d(st|nd|rd|th)?[\W_]*{_MONTH_NAME}[\d\W_]*|{_MONTH_NAME}[\W_]*\d[\d\W_]*"
)
_MEASURE = re.compile(r"[-+]?[\d.]+\s?(m|cm|deg|°|hz|mhz|ghz|db)")
_PERSON = f"{PERSON_WORDS}|p|s|u"
_GESTURE = f"{LABEL_WORDS}|g|a|digit|letter|pose"
_TOKEN = re.compile(r"[A-Z][a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Z]+|\d+")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GESTURES = _words("""
    swipe swing slide push pull wave clap circle square triangle zigzag draw tap click press
    flick pinch grab grasp release expand zoom rotate roll flip turn twist shake snap scroll
    sweep cross point fist palm thumb thumbs open close left right up down forward back backward
    clockwise anticlockwise counterclockwise raise lift throw toss catch punch kick jab hook
    uppercut block walk walking run running jump jumping sit sitting stand standing fall falling
    squat bend lie drink eat pick pickup carry stop start hello bye thanks yes no ok please
    sorry help nothing idle still empty background rest none zero one two three four five six
    seven eight nine
""")
GIVEN_NAMES = _words("""
    adam ahmed alex ali alice amy ana andrea ann anna anne ben bob carl carlos carol cat charlie
    chen chris cy dan daniel dave david emily emma eva eve fatima frank hans ivan jack james jan
    jane jim joe john jose juan julia kate kim laura lee leo li lin lisa liu luca lucy marco
    maria mark mary max me michael mike mohammed nina omar paul peter priya raj sam sara sarah
    sofia sue thomas tim tom wang wei wu yang yuki zhang zhao zoe
""")
PLACES = _words("""
    lab laboratory office kitchen hall hallway corridor classroom bedroom livingroom living
    lobby home apartment library garden street car indoor indoors outdoor outdoors meeting
    conference room
""")
TIMES = _words("""
    morning noon afternoon evening night today yesterday monday tuesday wednesday thursday
    friday saturday sunday mon tue wed thu fri january february march july september october
    november december first second third before after early late
""")
CONDITIONS = _words("""
    raw clean noisy quiet filtered processed original originals augmented aug synthetic real old
    new near far slow fast normal los nlos front side phone tablet laptop
""")
_NO_PEOPLE = GESTURES | PLACES | TIMES | CONDITIONS | {*f"{PLACE_WORDS}|{SESSION_WORDS}".split("|")}


def declared_column(names: Collection[str]) -> str | None:
    """Return the column that all these folders' names spell out, if they do."""
    lowered = [name.lower() for name in names]
    if all(map(part_of, lowered)):
        return "part"
    if all(map(_DATE.fullmatch, lowered)):
        return "date"
    if _are_numbered(lowered, SESSION_WORDS):
        return "session"
    return "room" if _are_numbered(lowered, PLACE_WORDS) else None


def are_numbered_people(names: Collection[str]) -> bool:
    """Say whether the names are numbered people, such as `user1` and `user2`."""
    return _are_numbered([name.lower() for name in names], _PERSON)


def may_be_no_gestures(names: Collection[str]) -> bool:
    lowered = [name.lower() for name in names]
    if _are_gestures(lowered):
        return False
    return _are_numbered(lowered, f"{_PERSON}|take|trial") or _mostly(lowered, GIVEN_NAMES)


def may_be_no_people(names: Collection[str], labels: Collection[str]) -> bool:
    """Say whether the folders above those of the `labels` may be something other than people."""
    if are_numbered_people(names):
        return False
    lowered, inner = [name.lower() for name in names], [label.lower() for label in labels]
    if shares_a_stem(names) or {"train", "test"} & set(map(part_of, lowered)):
        return True
    if any(_DATE.fullmatch(name) or _MEASURE.fullmatch(name) for name in lowered):
        return True
    if all(map(_LIKE_A_DATE.fullmatch, lowered)) or _are_numbered(lowered, _GESTURE):
        return True
    if _mostly(lowered, _NO_PEOPLE):
        return True
    if _are_gestures(inner) or len(names) == 1 or _mostly(lowered, GIVEN_NAMES):
        return False
    if all(name.isdecimal() for name in lowered):  # as many sets number gestures as people
        return all(label.isalnum() for label in inner)
    return all(re.fullmatch("[a-z]{2,3}", label) for label in inner)  # those may be initials


def shares_a_stem(names: Collection[str]) -> bool:
    """Say whether two names may be one person's, as `ann_day1` and `ann_day2` are."""
    firsts, lasts = Counter[str](), Counter[str]()
    for name in names:
        tokens = [token.lower() for token in _TOKEN.findall(name)] or [name]
        is_numbered = len(tokens) > 1 and re.fullmatch(_PERSON, tokens[0])
        firsts[" ".join(tokens[: 2 if is_numbered else 1])] += 1
        if len(tokens) > 1 and len(tokens[-1]) > 1 and tokens[-1].isalpha():
            lasts[tokens[-1]] += 1
    return max([*firsts.values(), *lasts.values()]) > 1


def share_their_names(files: Collection[str]) -> bool:
    """Say whether most folders hold the same few file names, which differ in more than a number."""
    folders_of = defaultdict(set)
    for file in files:
        folder, _, name = file.rpartition("/")
        stem = name.rpartition(".")[0].casefold()
        is_numbered_gesture = re.fullmatch(rf"({LABEL_WORDS})[\W_]*\d+", stem)
        folders_of[stem if is_numbered_gesture else re.sub(r"[\W\d_]", "", stem)].add(folder)
    folders_of.pop("", None)
    count = len({file.rpartition("/")[0] for file in files})
    shared = sum(len(folders) > max(1, count / 2) for folders in folders_of.values())
    return shared > max(1, len(folders_of) / 2)


def _are_gestures(names: Collection[str]) -> bool:
    return _mostly(names, GESTURES) or _are_numbered(names, _GESTURE)


def _are_numbered(names: Collection[str], words: str) -> bool:
    """Say whether each name is one of the words with a number or a letter."""
    found = [_NUMBERED.fullmatch(name) for name in names]
    return all(match and re.fullmatch(words, match[1]) for match in found)


def _mostly(names: Collection[str], words: Collection[str]) -> bool:
    """Say whether at least half of the names hold one of the words."""
    hits = sum(any(word in words for word in re.findall("[a-z]+", name)) for name in names)
    return 2 * hits >= len(names)
