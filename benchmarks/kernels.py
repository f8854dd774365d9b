"""Our kernels beside their fastest peers: same answers, then interleaved times on one thread."""

import json
import os
import subprocess
import sys
import time
import warnings
from functools import partial
from pathlib import Path

SCALING = "--scaling" in sys.argv
if not SCALING:
    os.environ |= dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
    )
os.environ["NUMBA_CACHE_DIR"] = "build/peers/compiled"
warnings.simplefilter("ignore")

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal
from threadpoolctl import ThreadpoolController

from gesturelab.estimators.filters import hampel
from gesturelab.estimators.kernels import RandomKernels
from gesturelab.sensors.acoustic.paper.spectrogram import spectrogram
from gesturelab.sensors.acoustic.recording import Clip
from gesturelab.sensors.acoustic.settings import Stft
from gesturelab.sensors.skeleton.features.normalisation import front
from gesturelab.sensors.skeleton.formats import readers
from gesturelab.sensors.skeleton.paper.dtw import Templates

rng = np.random.default_rng(0)


def best_times(contenders, rounds):
    times = dict.fromkeys(contenders, np.inf)
    for _ in range(rounds):
        for name, work in contenders.items():
            start = time.perf_counter()
            work()
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def bench_hampel():
    x = rng.standard_normal((4000, 90), dtype=np.float32)

    def windows():
        near = sliding_window_view(np.pad(x, ((5, 5), (0, 0)), "reflect"), 11, axis=0)
        median = np.median(near, axis=-1)
        mad = np.median(np.abs(near - median[..., None]), axis=-1)
        return np.where(np.abs(x - median) > 3 * mad, median, x)

    def medians():  # half the work: it finds no MAD
        return [ndimage.median_filter(series, 11, mode="mirror") for series in x.T]

    np.testing.assert_array_equal(hampel(x, 5, 3), windows())
    np.testing.assert_array_equal(hampel(x, 5, 0).T, medians())
    peers = {"NumPy windows": windows, "(SciPy's median filter alone)": medians}
    return best_times({"ours": lambda: hampel(x, 5, 3), **peers}, 7)


def bench_spectrogram():
    t = np.arange(3 * 44_100) / 44_100
    samples = np.sin(2 * np.pi * 20_000 * t) + 0.1 * rng.standard_normal(len(t))
    clip, stft = Clip(samples.astype("f4"), 44_100), Stft(window=500, overlap=475, nfft=2048)

    def scipy():
        hz, _, z = signal.stft(
            clip.values[8820:], 44_100, "hann", 500, 475, 2048, boundary=None, padded=False
        )
        return np.abs(z[np.abs(hz - 20_000) <= 200]).T

    np.testing.assert_allclose(spectrogram(clip, 20_000, stft)[1], scipy(), atol=1e-6)
    return best_times({"ours": lambda: spectrogram(clip, 20_000, stft), "SciPy": scipy}, 15)


def weighted(clip):
    return np.concatenate([clip, np.ones_like(clip[..., :1])], axis=-1, dtype=np.float32)


def loop_dtw(a, b):
    """The peers' cost is the root of summed squares, so ours is checked against Eq. 4 itself."""
    cost = np.linalg.norm(a[:, None] - b[None], axis=-1).sum(axis=-1)
    total = np.full((len(a) + 1, len(b) + 1), np.inf)
    total[0, 0] = 0
    for n, m in np.ndindex(cost.shape):
        total[n + 1, m + 1] = cost[n, m] + min(total[n, m], total[n, m + 1], total[n + 1, m])
    return total[-1, -1] / (len(a) + len(b))


def bench_dtw_pair():
    from aeon.distances import dtw_distance
    from dtaidistance import dtw_ndim
    from tslearn.metrics import dtw

    a, b = rng.standard_normal((2, 180, 20, 3)).cumsum(axis=1)
    flat_a, flat_b = a.reshape(180, -1), b.reshape(180, -1)
    wide_a, wide_b = flat_a.T.copy(), flat_b.T.copy()
    contenders = {
        "ours": lambda: Templates([weighted(b)]).distances([weighted(a)[:, None]])[0, 0],
        "tslearn": lambda: dtw(flat_a, flat_b),
        "dtaidistance": lambda: dtw_ndim.distance_fast(flat_a, flat_b),
        "aeon": lambda: dtw_distance(wide_a, wide_b) ** 0.5,
    }
    ours, *peers = (work() for work in contenders.values())
    np.testing.assert_allclose(ours, loop_dtw(a, b), rtol=1e-5)
    np.testing.assert_allclose(peers, peers[0])
    return best_times(contenders, 50)


def utd_mhad():
    """The clips of the odd people, as templates, and those of the even ones, as queries."""
    halves = [], []
    for file in sorted(Path("data/utd_mhad").rglob("*.mat")):
        person = int(file.name.split("_")[1][1:])
        view = readers.read(file)
        halves[person % 2 == 0].append(front(view.joints, view.skeleton, per_frame=False))
    return halves


def bench_dtw_search():
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier as Aeon
    from dtaidistance import dtw_ndim
    from tslearn.neighbors import KNeighborsTimeSeriesClassifier as Tslearn
    from tslearn.utils import to_time_series_dataset

    known, asked = utd_mhad()
    flat_known, flat_asked = (
        [c.reshape(len(c), -1).astype(float) for c in half] for half in (known, asked)
    )
    queries, numbers = [weighted(clip)[:, None] for clip in asked], np.arange(len(known))

    def ours():
        return Templates([weighted(clip) for clip in known]).nearest(queries)[0]

    def dtaidistance():  # abandons each path that passes the best so far
        winners = []
        for query in flat_asked:
            winner, best = 0, dtw_ndim.distance_fast(query, flat_known[0])
            for k, clip in enumerate(flat_known):
                if (distance := dtw_ndim.distance_fast(query, clip, max_dist=best)) < best:
                    winner, best = k, distance
            winners.append(winner)
        return winners

    # Neither of these two prunes series of several channels and unequal lengths, so their time
    # is the same for every query. They answer each sixteenth, and that time is multiplied.
    def aeon():
        search = Aeon(distance="dtw").fit([clip.T.copy() for clip in flat_known], numbers)
        return search.predict([clip.T.copy() for clip in flat_asked[::16]])

    def tslearn():
        search = Tslearn(1, metric="dtw").fit(to_time_series_dataset(flat_known), numbers)
        return search.predict(to_time_series_dataset(flat_asked[::16]))

    unpruned = Templates([weighted(clip) for clip in known]).distances(queries)
    np.testing.assert_array_equal(ours(), unpruned.argmin(axis=1))
    np.testing.assert_allclose(
        unpruned[0, :5], [loop_dtw(asked[0], c) for c in known[:5]], rtol=1e-5
    )
    np.testing.assert_array_equal([aeon(), tslearn()], [dtaidistance()[::16]] * 2)
    times = best_times(
        {"ours": ours, "dtaidistance": dtaidistance, "aeon": aeon, "tslearn": tslearn}, 2
    )
    share = len(asked[::16]) / len(asked)
    return times | {name: times[name] / share for name in ("aeon", "tslearn")}


def bench_kernels():
    """The transforms differ by design, so the work is matched: as many features, of one series."""
    from aeon.transformations.collection.convolution_based import MiniRocket, Rocket

    X = rng.standard_normal((300, 31, 64), dtype=np.float32)
    ours = RandomKernels(1512, 8, 0.5, True).fit(X)
    peers = {"aeon MiniRocket": MiniRocket(6048).fit(X), "aeon Rocket": Rocket(3024).fit(X)}
    assert all(
        peer.transform(X[:2]).shape == ours.transform(X[:2]).shape for peer in peers.values()
    )
    return best_times(
        {name: lambda t=t: t.transform(X) for name, t in ({"ours": ours} | peers).items()}, 4
    )


def scaling():
    """Time on one thread over time on two."""
    x = rng.standard_normal((40_000, 90), dtype=np.float32)
    X = rng.standard_normal((300, 31, 64), dtype=np.float32)
    kernels, (known, asked) = RandomKernels(1512, 8, 0.5, True).fit(X), utd_mhad()
    templates, queries = (
        Templates(list(map(weighted, known))),
        [weighted(c)[:, None] for c in asked],
    )
    square = rng.standard_normal((1500, 1500), dtype=np.float32)
    works = {
        "hampel": lambda: hampel(x, 5, 3),
        "dtw_search": lambda: templates.nearest(queries),
        "kernels": lambda: kernels.transform(X),
        "(BLAS)": lambda: square @ square,  # what this machine's second core can give at best
    }
    pools = ThreadpoolController()

    def on_threads(count, work):
        os.environ["NUMBA_NUM_THREADS"] = str(count)
        with pools.limit(limits=count):
            work()

    for name, work in works.items():
        times = best_times({n: partial(on_threads, n, work) for n in (1, 2)}, 7)
        print(f"{name:12} two threads against one {times[1] / times[2]:12.2f}x")


def main():
    ratios = {}
    for bench in (bench_hampel, bench_spectrogram, bench_dtw_pair, bench_dtw_search, bench_kernels):
        key, times = bench.__name__.removeprefix("bench_"), bench()
        ours = times.pop("ours")
        for peer, seconds in times.items():
            print(f"{key:12} {peer:30} {seconds / ours:6.1f}x", flush=True)
        ratios[key] = round(min(t for peer, t in times.items() if peer[0] != "(") / ours, 2)
    Path("build/bench.json").write_text(json.dumps(ratios, indent=2) + "\n")
    unlimited = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    subprocess.run([sys.executable, __file__, "--scaling"], env=unlimited, check=True)


if __name__ == "__main__":
    scaling() if SCALING else main()
