import numpy as np
import pytest
from scipy import stats

from nemo_ext.scoring.resampling import contrast, estimate_rates, mean_of_sets


def counts(seed, n_clips):
    """Lengths, and the errors of two systems that find the same clips hard."""
    random = np.random.default_rng(seed)
    lengths = random.integers(5, 60, n_clips)
    shared = random.binomial(lengths, random.beta(1, 8, n_clips))
    return lengths, shared + random.poisson(0.6, n_clips), shared + random.poisson(0.5, n_clips)


def assert_same_interval(ours, theirs):
    tolerance = 0.04 * (theirs[1] - theirs[0])
    assert list(ours.interval().values()) == pytest.approx(list(theirs), abs=tolerance)


@pytest.mark.parametrize("weights", [(1, 0), (1, -1)])
def test_intervals_match_scipys_paired_bootstrap(weights):
    lengths, a, b = counts(0, 300)

    def statistic(lengths, a, b, axis=-1):
        return (weights[0] * a + weights[1] * b).sum(axis) / lengths.sum(axis)

    ours = contrast(estimate_rates([a, b], lengths, "set"), weights)
    theirs = stats.bootstrap((lengths, a, b), statistic, paired=True, method="percentile", rng=0)
    assert ours.value == pytest.approx(statistic(lengths, a, b))
    assert_same_interval(ours, theirs.confidence_interval)


def test_sets_are_resampled_independently_for_their_mean():
    lengths, errors, _ = counts(1, 200)
    ours = mean_of_sets([estimate_rates([errors], lengths, name)[0] for name in ("a", "b")])
    drawn = np.random.default_rng(0).integers(200, size=(10_000, 2, 200))
    means = (errors[drawn].sum(2) / lengths[drawn].sum(2)).mean(1)
    assert_same_interval(ours, np.quantile(means, [0.025, 0.975]))


@pytest.mark.parametrize(("seed", "n_clips"), [(0, 4), (1, 12), (2, 12), (3, 400)])
def test_p_values_match_scipys_permutation_test(seed, n_clips):
    lengths, a, b = counts(seed, n_clips)
    theirs = stats.permutation_test(
        (a, b), lambda a, b, axis: (a - b).sum(axis), permutation_type="samples", rng=0
    )
    ours = contrast(estimate_rates([a, b], lengths, "set"), [1, -1])
    assert ours.p_value() == pytest.approx(theirs.pvalue, abs=0.025)


def test_three_clips_prove_nothing_even_if_they_agree():
    rates = estimate_rates([np.full(3, 5), np.zeros(3)], np.full(3, 10), "set")
    assert contrast(rates, [1, -1]).p_value() == pytest.approx(2 / 2**3, abs=0.02)


def test_an_interval_does_not_depend_on_the_other_systems():
    lengths, a, b = counts(0, 50)
    [alone], [_, second] = (estimate_rates(rows, lengths, "set") for rows in ([a], [b, a]))
    assert alone.interval() == second.interval()


def test_an_empty_reference_leaves_the_interval_finite():
    [rate] = estimate_rates([np.array([1, 1])], np.array([0, 4]), "set")
    assert np.isfinite(rate.resampled).all()
