"""Follow the right body, or both hands, through frames that list them in any order."""

import warnings

import numpy as np

MOST_BODIES = 6  # in one frame
TWO_IN_TURN = 2  # the `alternation` from which rows are surely two skeletons'
STEADY_FRAMES = 5  # a median over so many takes out a tracker's jitter


def by_frame(
    rows: np.ndarray, frames: np.ndarray, ids: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Group rows of one skeleton each into frames × skeletons × …, and give each frame's first row.

    Args:
        frames: for each row, a time or a number that the rows of one frame share.
        ids: for each row, its skeleton's number. Without them the rows' order tells.
    """
    _, firsts, numbers = np.unique(frames, return_index=True, return_inverse=True)
    slots = np.arange(len(rows)) - firsts[numbers] if ids is None else ids
    grid = np.full((len(firsts), slots.max() + 1, *rows.shape[1:]), np.nan)
    grid[numbers, slots] = rows
    return grid, firsts


def alternation(rows: np.ndarray, firsts: np.ndarray | None = None) -> float:
    """Return how many times as far rows lie from the next row as from the one after that.

    It is 0.5 for one skeleton that moves, 1 for one at rest, and large for two in turn.

    Args:
        firsts: the rows that may be the first of a pair; by default, every second one.
    """
    firsts = np.arange(0, len(rows) - 2, 2) if firsts is None else firsts
    joints = np.nan_to_num(rows).reshape(len(rows), -1).astype(float)
    is_filled = joints.any(axis=1)
    firsts = firsts[is_filled[firsts] | is_filled[firsts + 1]]  # padding shows nothing
    if len(firsts) == 0:
        return 0.0
    second_next, following = (
        np.median(np.linalg.norm(joints[firsts + gap] - joints[firsts], axis=1)) for gap in (2, 1)
    )
    return float(following / (second_next + 1e-30))


def followed(people: np.ndarray) -> np.ndarray:
    """Reorder frames × people × joints × values, so that each person stays in one place."""
    if people.shape[1] == 1:
        return people
    from scipy.optimize import linear_sum_assignment

    with warnings.catch_warnings(action="ignore"):  # of people who are not there
        centres = np.nanmean(people[..., :2], axis=2)
    far = 2 * np.nanmax(np.abs(centres), initial=1)  # a new person takes a place that is free
    ordered, last = np.full_like(people, np.nan), np.full(centres.shape[1:], np.nan)
    for frame, now in enumerate(centres):
        present = np.flatnonzero(np.isfinite(now).all(axis=1))
        distances = np.nan_to_num(np.linalg.norm(now[present, None] - last, axis=2), nan=far)
        _, slots = linear_sum_assignment(distances)
        ordered[frame, slots], last[slots] = people[frame, present], now[present]
    return ordered


def most_moving(bodies: np.ndarray) -> int:
    """Return which of frames × bodies × joints × 3 is the body whose joints travel the furthest."""
    from scipy.ndimage import median_filter

    motion = []
    for body in bodies.swapaxes(0, 1):
        seen = np.nan_to_num(body[np.isfinite(body).any(axis=(1, 2))])
        steady = median_filter(seen, (STEADY_FRAMES, 1, 1), mode="nearest")
        motion.append(steady.var(axis=0).sum() * len(seen) if len(seen) else -1)
    return int(np.argmax(motion))


def hand_order(hands: np.ndarray) -> np.ndarray:
    """Return frames × 2 slots that keep each hand of frames × 2 × joints × 3 in one place.

    Trackers list hands in the order in which they find them. Each frame's hands go to where hands
    were last seen nearest. The first place then holds the hand that is further left on average.
    """
    with warnings.catch_warnings(action="ignore"):  # of hands that are not there
        centres = np.nanmean(hands[..., :2], axis=2)
    present = np.isfinite(centres[..., 0])
    order = np.tile([0, 1], (len(hands), 1))
    last = np.full((2, 2), np.nan)
    both = np.flatnonzero(present.all(axis=1))
    if len(both):  # before both are seen, a single hand belongs to the nearer of them
        last = centres[both[0]].copy()
    for frame in np.flatnonzero(present.any(axis=1)):
        straight, swapped = (_distance(centres[frame, slots], last) for slots in ([0, 1], [1, 0]))
        order[frame] = [1, 0] if swapped < straight else [0, 1]
        now = centres[frame, order[frame]]
        last = np.where(np.isfinite(now), now, last)
    x = np.take_along_axis(centres[..., 0], order, axis=1)
    with warnings.catch_warnings(action="ignore"):
        first, second = np.nan_to_num(np.nanmean(x, axis=0), nan=np.inf)
    return order if first <= second else order[:, ::-1]


def _distance(now: np.ndarray, last: np.ndarray) -> float:
    distances = np.linalg.norm(now - last, axis=1)
    return float(np.nansum(distances)) if np.isfinite(distances).any() else np.inf
