"""The tests and intervals keep their promises in simulation, and agree with SciPy."""

import numpy as np
import pytest
import scipy.stats

from sparsewords.themes.statistics import Sample, q_values, sums_by

THEMES = 20
SHUFFLES = 999


def clustered_shares(random, clusters, most_documents=8):
    """Skewed shares, in which each cluster has tastes of its own. The true mean of each is 0.01."""
    owners = np.repeat(np.arange(clusters), random.integers(1, most_documents + 1, clusters))
    tastes = random.gamma(2, 0.5, (clusters, THEMES))
    return 0.01 * tastes[owners] * random.gamma(0.7, 1 / 0.7, (len(owners), THEMES)), owners


def of_equal_length(values, groups, clusters):
    return Sample(values, groups, clusters, np.ones(len(values)))


def findings(values, groups, clusters):
    sample = of_equal_length(values, groups, clusters)
    return q_values(sample.p_values(sample.between_groups, SHUFFLES)) < 0.05


def test_labels_shuffled_among_clusters_rarely_give_a_finding():
    random = np.random.default_rng(0)
    by_cluster, by_document = [], []
    for _ in range(200):
        values, owners = clustered_shares(random, 24)
        groups = random.permutation(np.arange(24) % 3)[owners]
        by_cluster.append(findings(values, groups, owners).any())
        by_document.append(len(by_document) < 40 and findings(values, groups, np.arange(len(owners))).any())
    assert np.mean(by_cluster) <= 0.10
    assert np.mean(by_document[:40]) > 0.5  # So the simulation can catch a test that ignores the clusters.


def test_clusters_that_reach_into_both_groups_rarely_give_a_finding():
    """Each cluster has a difference of its own between the groups, but these cancel on average."""
    random = np.random.default_rng(0)
    false = []
    for _ in range(100):
        values, owners = clustered_shares(random, 16)
        groups = random.integers(2, size=len(owners))
        false.append(findings(values * random.gamma(2, 0.5, (16, 2, THEMES))[owners, groups], groups, owners).any())
    assert np.mean(false) <= 0.10


@pytest.mark.parametrize("is_clustered", [False, True])
def test_a_group_with_less_text_is_not_taken_to_differ(is_clustered):
    """All passages come from one distribution. Ten units have three passages each, and forty have forty."""
    random = np.random.default_rng(0)
    amounts = np.repeat([40, 3], [40, 10])
    units = np.repeat(np.arange(50), amounts)
    groups = (amounts == 3).astype(int)
    false, plain = [], []
    for _ in range(50):
        passages = 0.01 * random.gamma(0.3, 1 / 0.3, (len(units), THEMES))
        means = sums_by(units, passages, 50) / amounts[:, None]
        if is_clustered:
            sample = of_equal_length(passages, groups[units], units)
        else:
            sample = Sample(means, groups, np.arange(50), amounts)
        false.append((q_values(sample.p_values(sample.between_groups, SHUFFLES)) < 0.05).any())
        plain.append(findings(means, groups, np.arange(50)).any())
    assert np.mean(false) <= 0.10
    assert np.mean(plain) > 0.5  # So the simulation can catch a test that ignores the amounts.


@pytest.mark.parametrize("clusters_in_a_group", [4, 10, 40])
def test_intervals_cover_the_true_mean(clusters_in_a_group):
    random = np.random.default_rng(0)
    covered, widths = [], []
    for _ in range(100):
        values, owners = clustered_shares(random, 2 * clusters_in_a_group)
        low, high = of_equal_length(values, owners % 2, owners).intervals()
        covered.append((low <= 0.01) & (high >= 0.01))
        widths.append(high - low)
    assert np.mean(covered) >= 0.90
    assert np.median(widths) < 0.08 / clusters_in_a_group**0.5  # An interval from 0 to 1 would always cover.


@pytest.mark.parametrize("is_crossed", [False, True])
def test_a_planted_difference_is_found(is_crossed):
    random = np.random.default_rng(0)
    found = []
    for _ in range(20):
        values, owners = clustered_shares(random, 80)
        groups = random.integers(2, size=len(owners)) if is_crossed else owners % 2
        values[groups == 1, 0] *= 3
        found.append(findings(values, groups, owners))
    assert np.mean(found, axis=0)[0] >= 0.9
    assert np.mean(found, axis=0)[1:].mean() < 0.02


def test_p_values_are_scipys_on_the_means_of_clusters():
    values, owners = clustered_shares(np.random.default_rng(0), 13)
    groups = np.arange(13) % 2
    means = np.array([values[owners == cluster].mean(axis=0) for cluster in range(13)])
    parts = [means[groups == group] for group in (0, 1)]
    exact = scipy.stats.permutation_test(
        parts, lambda *parts, axis: scipy.stats.f_oneway(*parts, axis=axis).statistic, alternative="greater"
    )
    sample = of_equal_length(values, groups[owners], owners)
    np.testing.assert_allclose(sample.means, [part.mean(axis=0) for part in parts])
    np.testing.assert_allclose(sample.p_values(sample.between_groups, 40_000), exact.pvalue, atol=0.01)


def test_intervals_of_many_documents_are_scipys_t_intervals():
    values = np.random.default_rng(0).beta(4, 16, (4000, 3))
    low, high = of_equal_length(values, np.zeros(4000, int), np.arange(4000)).intervals()
    expected = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose([low[0], high[0]], expected, atol=5e-5)


def test_q_values_are_scipys():
    p_values = np.random.default_rng(0).random(50).round(2) ** 3
    np.testing.assert_allclose(q_values(p_values), scipy.stats.false_discovery_control(p_values))
