"""Ways to mark each gene induced (+1), repressed (-1) or unchanged (0). A missing ratio gives 0."""

from itertools import combinations
from math import comb

import numpy as np
from scipy.special import ndtri, stdtrit

from ..kernels import MAD_TO_SD, Array, nan_median

_SAM_PERMUTATIONS = 100


def beyond(values: Array, limit: Array | float) -> Array:
    """Calls for values that reach `limit` either way."""
    return (values >= limit).view(np.int8) - (values <= -limit).view(np.int8)


def row_noise(ratios: Array, noise: Array) -> Array:
    """Each row's noise in units of the genes' `noise`, from steps between columns that are neighbours on the genome."""
    steps = np.abs(ratios[:, 1::2] - ratios[:, :-1:2]) / np.hypot(noise[1::2], noise[:-1:2])
    return np.fmax(nan_median(steps) * MAD_TO_SD, 0.1) if steps.size else np.ones(len(ratios), np.float32)


def ratio_interval_limits(ratios: Array, confidence: float) -> Array:
    """Each row's log2 limit by Chen, Dougherty and Bittner (1997), for signals with one coefficient of variation."""
    linear = np.exp2(np.minimum(np.abs(ratios), 30))
    # With no change, (t - 1) / sqrt(t^2 + 1) is normal with that coefficient as its spread.
    bound = (MAD_TO_SD * ndtri(0.5 + confidence / 2) * nan_median((linear - 1) / np.hypot(linear, 1))) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        limit = np.log2((1 + np.sqrt(bound * (2 - bound))) / (1 - bound))
    return np.where(bound < 1, np.maximum(limit, 1e-6), np.inf)[:, None]


def _contrast(values: Array, members: Array) -> tuple[Array, Array, Array]:
    """For each row of `members` (a split of the rows in two): the difference, its standard error and its freedom."""
    known = np.isfinite(values).astype(float)
    values = np.where(known > 0, values, 0).astype(float)
    n, total = members @ known, members @ values
    n_rest, total_rest = known.sum(axis=0) - n, values.sum(axis=0) - total
    freedom = n + n_rest - 2
    with np.errstate(divide="ignore", invalid="ignore"):
        within = np.maximum((values**2).sum(axis=0) - total**2 / n - total_rest**2 / n_rest, 0)
        return total / n - total_rest / n_rest, np.sqrt(within / freedom * (1 / n + 1 / n_rest)), freedom


def _stack(group: Array, references: Array) -> tuple[Array, Array]:
    return np.vstack([group, references]), np.r_[np.ones(len(group)), np.zeros(len(references))][None]


def t_test(group: Array, references: Array, alpha: float) -> Array:
    """Student's two-sided test of a group of one or more rows against the references."""
    difference, error, freedom = (part[0] for part in _contrast(*_stack(group, references)))
    critical = np.r_[np.inf, stdtrit(np.arange(1, len(group) + len(references)), 1 - alpha / 2)]
    with np.errstate(invalid="ignore"):
        return beyond(difference, np.maximum(critical[np.maximum(freedom, 0).astype(int)] * error, 1e-6))


def sam(group: Array, references: Array, fdr: float, rng: np.random.Generator) -> Array:
    """SAM (Tusher et al. 2001), with the median standard error as its fudge factor and a symmetric cut."""
    values, members = _stack(group, references)
    n = len(values)
    if comb(n, len(group)) <= _SAM_PERMUTATIONS:
        splits = np.array([np.isin(np.arange(n), chosen) for chosen in combinations(range(n), len(group))], float)[1:]
    else:
        splits = rng.permuted(np.tile(members, (_SAM_PERMUTATIONS, 1)), axis=1)
    difference, error, _ = _contrast(values, np.vstack([members, splits]))
    scores = np.nan_to_num(difference / (error + np.fmax(nan_median(error[:1]), 1e-6)))
    ordered = np.sort(np.abs(scores), axis=1)
    cuts = ordered[0]
    called = len(cuts) - np.searchsorted(cuts, cuts)
    by_chance = np.median([len(cuts) - np.searchsorted(null, cuts) for null in ordered[1:]], axis=0)
    passing = (by_chance <= fdr * called) & (cuts > 0)
    return beyond(scores[0], cuts[passing.argmax()] if passing.any() else np.inf)
