"""The hidden Markov model, the partition and the evidence, against naive references."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vcgh_tl._core.layout import Layout
from vcgh_tl._core.runs import Runs
from vcgh_tl._core.segment import hmm
from vcgh_tl._core.segment.evidence import Evidence, GeneModel, ratio_evidence
from vcgh_tl._core.segment.lod import ratio_lods
from vcgh_tl._core.segment.partition import optimal_starts

SEEDS = st.integers(0, 2**32 - 1)


def layout_of(sizes):
    edges = np.cumsum([0, *sizes])
    return Layout(edges, edges, 5.0)


def random_evidence(rng, *shape):
    means = rng.choice([0, 0, 0.6, -1], shape) + rng.normal(0, 0.2, shape)
    return Evidence(
        means.astype(np.float32), (rng.uniform(0, 20, shape) * (rng.random(shape) < 0.9)).astype(np.float32)
    )


def naive_posterior(means, precisions, jumps):
    """Bins x levels, with full transition matrices and scipy's t."""
    prior = hmm.default_prior().astype(float)
    emissions = stats.t.pdf((means[:, None] - hmm.LEVELS) * np.sqrt(precisions[:, None] * 15 / 16), 15)
    moves = [(1 - jump) * np.eye(len(prior)) + jump * prior for jump in jumps]
    forward, backward = [prior * emissions[0]], [np.ones(len(prior))]
    for b in range(1, len(means)):
        forward.append(forward[-1] @ moves[b] * emissions[b])
        backward.insert(0, moves[-b] @ (emissions[-b] * backward[0]))
    joint = np.array(forward) * np.array(backward)
    return joint / joint.sum(axis=1, keepdims=True)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=4), SEEDS)
def test_the_posterior_equals_a_naive_forward_backward(sizes, seed):
    layout = layout_of(sizes)
    evidence = random_evidence(np.random.default_rng(seed), 3, layout.n_bins)
    track, gained = hmm.posterior(evidence, layout), hmm.posterior(evidence, layout, readout=hmm.LEVELS > 0.15)
    for row in range(3):
        expected = naive_posterior(evidence.means[row], evidence.precisions[row], hmm.jump_probabilities(layout))
        np.testing.assert_allclose(track[row], expected @ hmm.LEVELS, atol=1e-4)
        np.testing.assert_allclose(gained[row], expected @ (hmm.LEVELS > 0.15), atol=1e-4)


def test_one_chromosome_says_nothing_of_the_next():
    layout = layout_of([30, 30])
    means = np.repeat(np.float32([[0.6, 0], [-1, 0]]), 30, axis=1)
    track = hmm.posterior(Evidence(means, np.full_like(means, 3)), layout)
    np.testing.assert_allclose(track[0, 30:], track[1, 30:], atol=1e-6)
    assert track[:, 15] == pytest.approx([0.6, -1], abs=0.2)


@given(st.lists(st.integers(1, 8), min_size=1, max_size=3), st.floats(0.5, 6), SEEDS)
def test_the_partition_is_the_best_of_all(sizes, penalty, seed):
    rng, edges = np.random.default_rng(seed), np.cumsum([0, *sizes])
    evidence, candidates = random_evidence(rng, 1, sum(sizes)), rng.random((1, sum(sizes))) < 0.8
    means, precisions = evidence.means[0].astype(float), evidence.precisions[0].astype(float)

    def score(cuts):
        parts = [slice(*pair) for pair in pairwise(cuts)]
        return sum((precisions[p] @ means[p]) ** 2 / (precisions[p].sum() + 1) / 2 - penalty for p in parts)

    best = 0
    for first, stop in pairwise(edges):
        inner = [b for b in range(first + 1, stop) if candidates[0, b]]
        best += max(score([first, *cuts, stop]) for n in range(len(inner) + 1) for cuts in combinations(inner, n))
    starts = np.flatnonzero(optimal_starts(evidence, candidates, edges, penalty)[0])
    assert set(edges[:-1]) <= set(starts) <= {*edges, *np.flatnonzero(candidates[0])}
    assert score([*starts, edges[-1]]) == pytest.approx(best, abs=1e-3)


@given(SEEDS)
def test_evidence_adds_as_log_likelihoods_do(seed):
    rng = np.random.default_rng(seed)
    first, second = (random_evidence(rng, 2, 5) for _ in range(2))

    def against_neutral(evidence, level):
        return evidence.precisions * (evidence.means**2 - (evidence.means - level) ** 2) / 2

    for level in (-1, 0.4):
        expected = against_neutral(first, level) + against_neutral(second, level)
        np.testing.assert_allclose(against_neutral(first + second, level), expected, atol=1e-3)


def test_a_windows_lod_is_a_log10_likelihood_ratio():
    rng = np.random.default_rng(0)
    values, noise = rng.normal(-0.5, 0.4, 30), rng.uniform(0.2, 1, 30)
    best = np.average(values, weights=noise**-2)
    expected = np.sum(stats.norm.logpdf(values, best, noise) - stats.norm.logpdf(values, 0, noise)) / np.log(10)
    window = Evidence(values[None], noise[None] ** -2).over(Runs(*np.array([[0], [0], [30]])))
    assert ratio_lods(window)[:, 0] == pytest.approx([0, expected])


def test_ratio_evidence_is_unbiased_and_knows_its_noise():
    rng, layout = np.random.default_rng(0), layout_of([12_000])
    noise, response = rng.uniform(0.3, 0.8, 12_000), rng.uniform(0.5, 1.5, 12_000)
    ratios = 0.3 * response + rng.normal(0, noise, (2, 12_000)) * [[1], [3]]
    ratios[:, ::7] = np.nan
    genes = GeneModel(noise, response, response**2 / noise**2, np.zeros(12_000))
    evidence = ratio_evidence(ratios, np.full((2, layout.n_bins), 0.2, np.float32), genes, layout)
    assert np.average(evidence.means, axis=1, weights=evidence.precisions) == pytest.approx(0.3, abs=0.03)
    assert evidence.less(0.3).z.std(axis=1) == pytest.approx(1, abs=0.06)
