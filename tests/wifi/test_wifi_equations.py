"""Each equation of the paper against a plain loop, a library or a worked example."""

import numpy as np
import pytest
from helpers import settings
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.interpolate import CubicSpline

from gesturelab.estimators.filters import gaussian, hampel
from gesturelab.sensors.wifi.paper import interval_features
from gesturelab.sensors.wifi.paper.interval import deviation, motion_interval, spline_points
from gesturelab.sensors.wifi.paper.subcarrier import SubcarrierSelector, divergence

X = np.random.default_rng(0).normal(10, 1, (120, 3))


@given(
    arrays(np.float32, st.tuples(st.integers(1, 40), st.just(3)), elements=st.integers(0, 9)),
    st.integers(0, 7),
    st.integers(0, 3),
)
def test_hampel_is_eq_1_and_2(x, h, n):
    padded, expected = np.pad(x, ((h, h), (0, 0)), "reflect"), x.copy()
    for i, s in np.ndindex(x.shape):
        window = padded[i : i + 2 * h + 1, s]
        median = np.median(window)
        if abs(x[i, s] - median) > n * np.median(abs(window - median)):
            expected[i, s] = median
    np.testing.assert_array_equal(hampel(x, h, n), expected)


def test_gaussian_is_eq_3_and_4():
    k, sigma2, i = 30, 20, 60
    total = sum(X[j] * stats.norm(i, sigma2**0.5).pdf(j) for j in range(i - k, i + k + 1))
    np.testing.assert_allclose(gaussian(X, k, sigma2)[i], total / (2 * k + 1))


def test_mad_and_mmad_are_eq_5_to_8():
    c, days = 4, range(8, 120 - 8)
    mad = [abs(X[d - c : d + c + 1] - X[d - c : d + c + 1].mean(0)).mean(0) for d in days]
    mmad = [abs(X[d : d + 2 * c + 1] - X[d - 2 * c : d + 1].mean(0)).mean(0) for d in days]
    np.testing.assert_allclose(deviation(X, c, "mad"), mad)
    np.testing.assert_allclose(deviation(X, c, "mmad"), mmad)


@pytest.mark.parametrize(("end", "expected"), [("first", 121), ("last", 221)])
def test_the_interval_ends_at_the_first_or_last_drop(end, expected):
    x = np.zeros((300, 1))
    x[100:120, 0] = x[200:220, 0] = [1, -1] * 10
    interval = settings(
        "wifi", {"interval.method": "mad", "interval.c": 2, "interval.end": end}
    ).interval
    (start,), (stop,) = motion_interval(x, interval)
    assert abs(start - 99) <= 1 and abs(stop - expected) <= 1


def test_spline_points_follow_each_series_own_interval():
    start, end = np.array([3, 20, 50]), np.array([40, 21, 119])
    expected = [
        CubicSpline(range(120), X[:, s])(np.linspace(start[s], end[s], 50)) for s in range(3)
    ]
    np.testing.assert_allclose(spline_points(X, start, end), expected)


def test_divergence_is_eq_9_from_still_to_moving():
    x = X[:, :1] + 3 * (np.arange(120) // 40 == 1)[:, None]
    edges = np.linspace(x.min(), x.max(), 17)
    still, moving = (np.histogram(part, edges)[0] + 1 for part in (np.r_[x[:40], x[80:]], x[40:80]))
    assert divergence(x, np.array([40]), np.array([79])) == pytest.approx(
        stats.entropy(still, moving)
    )


def test_ranking_is_eq_10_on_the_best_link():
    points = np.arange(6).reshape(2, 3, 1) * np.ones(50)
    recordings = [
        {"divergence": np.array(d), "points": points}
        for d in ([[5, 0, 0], [1, 2, 1]], [[0, 0, 0], [0, 1, 1]])
    ]
    chosen = [SubcarrierSelector(rank).fit_transform(recordings)[0, 0] for rank in (1, 2, 3)]
    assert chosen == [4, 5, 3]


def test_statistics_and_energies():
    x = X[:50, 0]
    expected = [
        x.mean(),
        *np.percentile(x, [50, 75, 25]),
        x.var(),
        np.linalg.norm(x) / 50**0.5,
        stats.skew(x),
    ]
    np.testing.assert_allclose(interval_features.statistics(x[None])[0], expected)
    assert interval_features.time_energy(np.array([[3.0, 4]])) == 25
    assert interval_features.frequency_energy(x[None]) == pytest.approx(50 * x.var())  # Parseval
    assert interval_features.feature_matrix(x[None], ["points", "statistics"], True).shape == (
        1,
        57,
    )


def test_sample_entropy_against_a_loop():
    x = np.sin(np.arange(50) / 2) + 0.1 * X[:50, 0]

    def matches(m):
        pairs = ((i, j) for i in range(48) for j in range(i))
        return sum(abs(x[i : i + m] - x[j : j + m]).max() <= 0.2 * x.std() for i, j in pairs)

    assert interval_features.sample_entropy(x[None]) == pytest.approx(
        -np.log(matches(3) / matches(2))
    )
