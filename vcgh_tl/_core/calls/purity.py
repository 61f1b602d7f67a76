"""The share of tumour cells in a sample, and the levels that it lets copy number reach.

With purity `p`, and `n` copies at the neutral level, `k` copies give the ratio

    (p k + 2 (1 - p)) / (p n + 2 (1 - p))

(Carter et al. 2012, Nat Biotechnol 30:413). The spacing of a sample's levels so shows `p`, but for `n`, and for
subclones, which also make small steps. How much the sample expresses the genes of normal cells settles between them.
"""

from functools import cache

import numpy as np

from ..kernels import Array, products
from ..segment.partition import NEUTRAL

USUAL = 2 / 3  # of a solid tumour
_LEVELS = np.arange(-150, 151) / 100
_GRID = np.arange(0.05, 1, 0.02)
_NEUTRAL_COPIES = {2: 0.6, 3: 0.15, 4: 0.25}  # and how common each is
_NEXT_COPY = 0.4  # each further copy gained or lost is this much rarer
_BUFFERED = 0.9  # of a change in DNA shows in RNA
_UNEVEN, _WAVE = 0.15, 0.05  # errors of a level: in proportion to it, and in log2
_SUBCLONAL = 0.5  # of the segments lie at no whole number of copies
_ARM = 0.025  # of the genes: a segment so long counts as one observation
_SMALL_ARM = 0.01
_FEWEST_ARMS = 3  # show the size of a step: one faint arm may be a wave or a subclone
CLEAR = 1e-3  # the p-value of the windows that purity is read from
_NO_WAVE = 1e-5  # the p-value that a window as shallow as a wave needs: the null's far tail is too thin for less
_MOST_OBSERVATIONS = 4  # beyond so many, segments mostly repeat each other's errors
_SPREAD, _BLIND_SPREAD = 0.7, 2.0  # of the log2 odds of purity: given the normal cells' genes, and without
_UNSEEN = 0.1  # of samples hold normal tissue that has none of those genes, such as the organ's own cells
LEAST_CALL = 0.1  # log2: below this lie the waves of diploid tissue
_OF_A_STEP = 0.45  # just under half, so that one copy of four is called too
_SAFE_FOR_DELETIONS = 0.8  # estimates run low, and at too low a purity one copy left would pass for none


def estimate(rows: Array, level: Array, share: Array, infiltration: Array) -> Array:
    """Each row's purity, or NaN, from its significant segments and the `share` of the genes in each.

    `infiltration` is the log2 of each row's expression of normal cells' genes over a usual tumour's, or NaN.
    """
    weight = np.minimum(share / _ARM, 1) * (share > _ARM / 5)
    totals = np.bincount(rows, weight, len(infiltration))
    weight *= np.minimum(_MOST_OBSERVATIONS / np.maximum(totals, 1), 1)[rows] ** 0.5
    counts = np.zeros((len(infiltration), len(_LEVELS)))
    np.add.at(counts, (rows, np.minimum(np.searchsorted(_LEVELS, level), len(_LEVELS) - 1)), weight)
    fits = [np.log(prior) + products(counts, _log_likelihoods(copies).T) for copies, prior in _NEUTRAL_COPIES.items()]
    posterior = np.logaddexp.reduce(fits)
    running = np.cumsum(np.exp(posterior - posterior.max(axis=1, keepdims=True)) * _prior(infiltration), axis=1)
    return np.where(totals >= 0.5, _GRID[np.argmax(running >= running[:, -1:] / 2, axis=1)], np.nan)


@cache
def _log_likelihoods(neutral: int) -> Array:
    """Levels x purities."""
    level = _LEVELS - 0.005
    copies = np.setdiff1d(np.arange(1, neutral + 4), neutral)
    chances = _NEXT_COPY ** np.abs(copies - neutral)
    purity = _GRID[:, None]
    expected = _BUFFERED * np.log2((purity * copies + 2 * (1 - purity)) / (purity * neutral + 2 * (1 - purity)))
    variance = (_UNEVEN * expected) ** 2 + _WAVE**2
    gaps = level[:, None, None] - expected
    clonal = (np.exp(-0.5 * gaps**2 / variance) / np.sqrt(2 * np.pi * variance)) @ (chances / chances.sum())
    step = expected[:, copies == neutral + 1][:, 0]
    return np.log((1 - _SUBCLONAL) * clonal + _SUBCLONAL * np.exp(-np.abs(level[:, None]) / step) / (2 * step) + 1e-9)


def _prior(infiltration: Array) -> Array:
    """Rows x purities. Twice the expression of normal cells' genes means half the odds."""
    odds, centre = np.log2(_GRID / (1 - _GRID)), np.log2(USUAL / (1 - USUAL)) - np.nan_to_num(infiltration)[:, None]
    spread = np.where(np.isnan(infiltration), _BLIND_SPREAD, _SPREAD)[:, None]
    seen = np.exp(-0.5 * ((odds - centre) / spread) ** 2) / (_GRID * (1 - _GRID)) + 1e-30
    lower = (odds < centre) + 1e-30
    return (1 - _UNSEEN) * seen / seen.sum(axis=1, keepdims=True) + _UNSEEN * lower / lower.sum(axis=1, keepdims=True)


def copy_steps(rows: Array, level: Array, share: Array, n_rows: int) -> Array:
    """The log2 ratio that one copy makes in each row, or NaN: that of its larger long segments, which are clonal.

    Purity sets it, but so does ploidy, which expression cannot show.
    """
    order = np.lexsort((np.abs(level), rows))
    weights = (share * (share > _ARM / 5))[order]
    totals = np.bincount(rows[order], weights, n_rows)
    upper_quartiles = np.searchsorted(np.cumsum(weights), np.cumsum(totals) - totals / 4)
    return np.where(totals >= _FEWEST_ARMS * _ARM, np.r_[np.abs(level)[order], np.nan][upper_quartiles], np.nan)


def diploid_step(purity: Array) -> Array:
    """The log2 ratio of one copy gained in a diploid tumour."""
    return np.log2(1 + purity / 2)


def least_change(step: Array, share: Array, pvalue: Array) -> Array:
    """The smallest log2 ratio to call, in windows that have a `share` of the genes.

    It is `NEUTRAL`, unless that is more than about half of one copy's `step`. It falls only for clear windows of
    about an arm, since in others such small changes are mostly waves.
    """
    least = np.clip(_OF_A_STEP * np.nan_to_num(step, nan=np.inf), LEAST_CALL, NEUTRAL)
    return np.where((share >= _SMALL_ARM) & (pvalue <= _NO_WAVE), least, NEUTRAL)


def deep_change(purity: Array, is_known: Array, sign: Array) -> Array:
    """The size of log2 ratio at which the tumour cells have five copies or, for a loss, half of one.

    A purity that is not known, but estimated, can only raise that.
    """
    purity = np.where(is_known, purity, np.fmax(purity, np.where(sign > 0, USUAL, _SAFE_FOR_DELETIONS)))
    return np.abs(np.log2(1 + purity * np.where(sign > 0, 1.5, -0.75)))
