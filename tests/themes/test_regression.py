"""The regression agrees with statsmodels and with the formulas as printed, and keeps its level on hard data."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import linalg, stats

from sparsewords.themes.comparisons import mean_intervals
from sparsewords.themes.regression import Regression, indicators, q_values, spline

RANDOM = np.random.default_rng(0)
ROWS = 60
VALUES = RANDOM.gamma(2, size=(ROWS, 1))
TESTED = RANDOM.normal(size=(ROWS, 1))
CONTROLS = np.column_stack([np.ones(ROWS), RANDOM.normal(size=ROWS)])
WEIGHTS = RANDOM.uniform(0.2, 1, ROWS)
SLOPE = np.ones((1, 1))


def test_lone_documents_get_the_errors_of_statsmodels():
    ours = Regression(VALUES, TESTED, CONTROLS, WEIGHTS, np.arange(ROWS)).estimate(SLOPE)
    theirs = sm.WLS(VALUES, np.hstack([TESTED, CONTROLS]), WEIGHTS).fit(cov_type="HC2")
    assert (ours.values.item(), ours.variances.item()) == pytest.approx((theirs.params[0], theirs.bse[0] ** 2))


def test_clusters_that_count_once_get_the_errors_of_their_means():
    clusters = np.sort(np.append(np.arange(12), RANDOM.integers(12, size=ROWS - 12)))
    sizes = np.bincount(clusters)
    groups = (np.arange(12) < 4)[:, None] * 1.0
    ours = Regression(VALUES, groups[clusters], CONTROLS[:, :1], 1 / sizes[clusters], clusters).estimate(SLOPE)
    theirs = sm.OLS(np.bincount(clusters, VALUES[:, 0]) / sizes, sm.add_constant(groups)).fit(cov_type="HC2")
    assert (ours.values.item(), ours.variances.item()) == pytest.approx((theirs.params[1], theirs.bse[1] ** 2))
    assert ours.freedom.item() == pytest.approx((1 / 4 + 1 / 8) ** 2 / (1 / 16 / 3 + 1 / 64 / 7))


@pytest.mark.parametrize("count", [5, 20, 45])
def test_cr2_and_its_freedom_are_those_of_the_plain_formulas(count):
    clusters = np.random.default_rng(count).integers(count, size=ROWS)
    roots = np.sqrt(WEIGHTS)[:, None]
    design = np.hstack([TESTED, CONTROLS]) * roots
    maker = np.eye(ROWS) - design @ np.linalg.pinv(design)
    pull = np.linalg.pinv(design)[0]
    members = [clusters == cluster for cluster in np.unique(clusters)]
    parts = np.array([pull[own] @ linalg.inv(linalg.sqrtm(maker[own][:, own])) @ maker[own] for own in members])
    squares = np.linalg.eigvalsh(parts @ parts.T)
    ours = Regression(VALUES, TESTED, CONTROLS, WEIGHTS, clusters).estimate(SLOPE)
    assert ours.variances.item() == pytest.approx(np.square(parts @ (VALUES * roots)).sum())
    assert ours.freedom.item() == pytest.approx(squares.sum() ** 2 / np.square(squares).sum())


def of_groups(values, groups, clusters=None):
    clusters = np.arange(len(groups)) if clusters is None else clusters
    return Regression(values, indicators(groups), np.ones((len(groups), 1)), np.ones(len(groups)), clusters)


def test_several_equal_groups_get_the_analysis_of_variance():
    groups = np.arange(400) % 4
    values = 100 + RANDOM.normal(size=(400, 1)) + 0.1 * groups[:, None]
    expected = stats.f_oneway(*(values[groups == group] for group in range(4))).pvalue
    assert np.log(of_groups(values, groups).p_values()) == pytest.approx(np.log(expected), rel=0.1)


@pytest.mark.parametrize("sizes", [(20, 20), (150, 150), (15, 300), (5,) * 20, (30,) * 6])
@pytest.mark.parametrize("evenness", [0.03, 0.3, 5])
def test_skewed_shares_seldom_give_a_finding(sizes, evenness):
    random = np.random.default_rng(1)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    runs = (of_groups(random.dirichlet([evenness] * 20, len(groups)), groups).p_values() for _ in range(150))
    assert np.mean([q_values(p).min() < 0.05 for p in runs]) <= 0.1


def test_a_small_group_that_varies_more_seldom_gives_one():
    random = np.random.default_rng(2)
    groups = np.repeat([0, 1], [15, 200])
    runs = (np.vstack([random.dirichlet([0.05] * 10, 15), random.dirichlet([3] * 10, 200)]) for _ in range(200))
    assert np.mean([q_values(of_groups(values, groups).p_values()).min() < 0.05 for values in runs]) <= 0.08


def test_vectors_in_clusters_keep_the_level_and_show_a_real_shift():
    random = np.random.default_rng(3)
    clusters = np.arange(120) // 5
    spreads = 1 / np.arange(1, 31)

    def p_value(shift):
        values = (random.normal(size=(24, 30))[clusters] + random.normal(size=(120, 30))) * spreads
        return of_groups(values + shift * (clusters % 2)[:, None], clusters % 2, clusters).joint_test().p

    assert 0.01 <= np.mean([p_value(0) < 0.05 for _ in range(300)]) <= 0.08
    assert p_value(0.5) < 0.001


@pytest.mark.parametrize("size", [4, 10, 50])
def test_intervals_cover(size):
    random = np.random.default_rng(4)
    groups = np.arange(3 * size) % 3
    covered = []
    for _ in range(100):
        values = random.dirichlet([1] * 20, len(groups))
        fit = Regression(values, indicators(groups), values[:, :0], np.ones(len(groups)), np.arange(len(groups)))
        _, low, high = mean_intervals(fit, np.bincount(groups), values[:0])
        covered.append((low <= 0.05) & (high >= 0.05))
    assert 0.93 <= np.mean(covered) <= 0.98


def test_a_spline_follows_a_curve():
    years = np.linspace(1800, 2000, 200)
    curve = np.tanh((years - 1900) / 50)
    assert sm.OLS(curve, sm.add_constant(spline(years, 5))).fit().rsquared > 0.999


def test_q_values_are_those_of_scipy():
    p = RANDOM.random(50) ** 3
    assert q_values(p) == pytest.approx(stats.false_discovery_control(p))
