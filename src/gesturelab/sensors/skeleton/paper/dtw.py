"""Compute weighted dynamic time warping (Eq. 4 and 6), and search exactly for nearest neighbours.

    cost(n, m) = Σ_j u[m,j] · Σ_s v[n,s,j] · ‖i[n,s,j] − r[m,j]‖

A query is frames × sensors × joints × (x, y, z, v). A template is frames × joints × (x, y, z, u).
"""

from collections.abc import Sequence

import numpy as np

from gesturelab.core.parallel import compiled, in_threads
from gesturelab.sensors.skeleton.paper.lanes import LANES, block_cost

_NEVER = 1e30


class Templates:
    """Holds templates, laid out for the kernel."""

    def __init__(self, templates: Sequence[np.ndarray]) -> None:
        self.lengths = np.array([len(template) for template in templates])
        self.starts = np.r_[0, np.cumsum(-(-self.lengths // LANES))]
        frames = np.zeros((self.starts[-1] * LANES, *templates[0].shape[1:]), np.float32)
        for start, template in zip(self.starts * LANES, templates, strict=False):
            frames[start : start + len(template)] = template
        blocks = np.moveaxis(frames.reshape(-1, LANES, *frames.shape[1:]), 1, -1)
        room = np.empty(frames.size + LANES, np.float32)
        self.blocks = room[-room.ctypes.data // 4 % LANES :][: frames.size].reshape(blocks.shape)
        self.blocks[:] = blocks  # each vector now fills one cache line
        self.templates = templates

    def distances(self, queries: Sequence[np.ndarray], per_step: bool = True) -> np.ndarray:
        """Return queries × templates, in full. `per_step` divides a path's total by N + M."""
        frames, query_starts = self._packed(queries)
        layout = (self.blocks, self.starts, self.lengths, per_step)
        out = np.empty((len(queries), len(self.lengths)))

        def work(first: int, last: int) -> None:
            _distances(frames, query_starts[first : last + 1], *layout, out[first:last])

        in_threads(work, len(queries))
        return out

    def nearest(
        self,
        queries: Sequence[np.ndarray],
        allowed: np.ndarray | None = None,
        per_step: bool = True,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each query's nearest template among those `allowed`, or -1, and the distance."""
        mask = np.broadcast_to(
            True if allowed is None else allowed, (len(queries), len(self.lengths))
        )
        boxes = [  # that each joint, and its weight, stays in
            np.stack([end(template, axis=0) for template in self.templates], axis=-1, dtype="f4")
            for end in (np.min, np.max)
        ]
        frames, query_starts = self._packed(queries)
        layout = (self.blocks, self.starts, self.lengths, per_step)
        winners, distances = np.empty(len(queries), int), np.empty(len(queries))
        # Neighbours are alike in length, so they are shared out among the threads.
        order = np.argsort(np.arange(len(queries)) % 16)

        def work(first: int, last: int) -> None:
            for q in order[first:last]:
                query = frames[query_starts[q] : query_starts[q + 1]]
                bounds = _row_bounds(query, *boxes)
                winners[q], distances[q] = _search(query, *layout, bounds, mask[q].copy())

        in_threads(work, len(queries))
        return winners, distances

    def _packed(self, queries: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        starts = np.cumsum([0, *map(len, queries)])
        sensors = max(query.shape[1] for query in queries)
        frames = np.zeros((starts[-1], sensors, *self.blocks.shape[1:3]), np.float32)
        for start, query in zip(starts, queries, strict=False):
            frames[start : start + len(query), : query.shape[1]] = query
        return frames, starts


def cost_matrix(query: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Compute Eq. 6 for every pair of frames, in plain NumPy, for plots."""
    gaps = np.linalg.norm(query[:, None, :, :, :3] - template[None, :, None, :, :3], axis=-1)
    return np.einsum("nmsj,nsj,mj->nm", gaps, query[..., 3], template[..., 3])


@compiled(fastmath=True)
def _warp(query: np.ndarray, blocks: np.ndarray, length: int, budgets: np.ndarray) -> float:
    """Return the least path total, or _NEVER if every path passes its row's budget.

    Only the blocks of columns that some path reaches within budget are costed.
    """
    count = (length + LANES - 1) // LANES
    totals = np.full(count * LANES, _NEVER)  # of the row above, until this row overwrites them
    cost = np.empty(LANES, np.float32)
    first, last = 0, -1  # the blocks in which the row above is within budget
    for n in range(len(query)):
        left, diagonal = _NEVER, _NEVER if n else 0.0
        live_first, live_last = -1, -1
        for block in range(first, count):
            block_cost(query, n, blocks, block, cost)
            least = _NEVER
            for lane in range(LANES):
                m = np.uint64(block * LANES + lane)
                above = totals[m]
                left = min(left, min(above, diagonal)) + cost[lane]
                totals[m], diagonal, least = left, above, min(least, left)
            if least <= budgets[n]:
                live_first, live_last = block if live_first < 0 else live_first, block
            else:
                totals[block * LANES : (block + 1) * LANES] = _NEVER
                if block > last:
                    break
        if live_first < 0:
            return _NEVER
        first, last = live_first, live_last
    return totals[length - 1] if totals[length - 1] <= budgets[-1] else _NEVER


@compiled(fastmath=True)
def _row_bounds(query: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return frames × templates: the least that the rows from each frame on can cost."""
    bounds = np.zeros((len(query) + 1, low.shape[2]), np.float32)
    zero = np.float32(0)
    for n in range(len(query) - 1, -1, -1):
        bound = bounds[n]
        bound[:] = bounds[n + 1]
        for s in range(query.shape[1]):
            for j in range(query.shape[2]):
                x, y, z, v = (
                    query[n, s, j, 0],
                    query[n, s, j, 1],
                    query[n, s, j, 2],
                    query[n, s, j, 3],
                )
                for k in range(len(bound)):
                    dx = max(zero, max(low[j, 0, k] - x, x - high[j, 0, k]))
                    dy = max(zero, max(low[j, 1, k] - y, y - high[j, 1, k]))
                    dz = max(zero, max(low[j, 2, k] - z, z - high[j, 2, k]))
                    bound[k] += v * low[j, 3, k] * np.sqrt(dx * dx + dy * dy + dz * dz)
    return bounds


@compiled()
def _distances(
    frames: np.ndarray,
    query_starts: np.ndarray,
    blocks: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    per_step: bool,
    out: np.ndarray,
) -> None:
    for q in range(len(out)):
        query = frames[query_starts[q] : query_starts[q + 1]]
        for k in range(len(lengths)):
            total = _warp(query, blocks[starts[k] :], lengths[k], np.full(len(query), _NEVER / 2))
            out[q, k] = total / (len(query) + lengths[k] if per_step else 1)


@compiled()
def _search(
    query: np.ndarray,
    blocks: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    per_step: bool,
    bounds: np.ndarray,
    allowed: np.ndarray,
) -> tuple[int, float]:
    steps = len(query) + lengths if per_step else np.ones_like(lengths)
    winner, best = -1, _NEVER / 1e10
    for k in np.argsort(bounds[0] / steps):
        limit = best * steps[k] * 1.001 + 1e-12  # slack for the bounds' rounding
        if allowed[k] and bounds[0, k] <= limit:
            distance = (
                _warp(query, blocks[starts[k] :], lengths[k], limit - bounds[1:, k]) / steps[k]
            )
            if distance < best or (distance == best and k < winner):
                winner, best = k, distance
    return winner, best
