"""Which groups of cells differ in copy number, and which cells of a group differ from the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from ..kernels import Array, products
from ..layout import Layout

STEP = 0.3  # log2: about half of one copy gained
DIFFERENT = 0.012  # of the genes must differ by a step: about the smallest arm
_FEWEST_CELLS = 10
_HELD_OUT_Z = 5
_TEMPER = 0.7  # neighbouring loci share some of their noise


def differing(first: Array, second: Array, layout: Layout) -> Array:
    """The share of bins that lie in long stretches where tracks differ by a step."""
    gaps = np.atleast_2d(first - second).astype(np.float32)
    broad = layout.smooth(np.clip(gaps, -2 * STEP, 2 * STEP), np.ones_like(gaps), int(1.5 * DIFFERENT * layout.n_genes))
    return np.mean((np.abs(gaps) > STEP) & (np.abs(broad) > STEP), axis=1)


def merge(tracks: Array, sizes: Array, layout: Layout) -> Array:
    """Number the clones among groups x bins: the most alike join until all differ. The largest is 0."""
    tracks, sizes, labels = tracks.copy(), sizes.astype(float), np.arange(len(tracks))
    coarse = slice(None, None, layout.bins_in(25))

    def distances(i: int, others: Array) -> Array:
        gaps, found = np.abs(tracks[others, coarse] - tracks[i, coarse]), np.full(len(others), np.inf)
        near = np.flatnonzero(np.mean(gaps > STEP, axis=1) < 8 * DIFFERENT)  # only these need the closer look
        alike = near[differing(tracks[others[near]], tracks[i], layout) < DIFFERENT]
        found[alike] = np.sqrt(np.mean(gaps[alike] ** 2, axis=1))
        return found

    table = np.full((len(tracks), len(tracks)), np.inf)
    for i in range(1, len(tracks)):
        table[i, :i] = table[:i, i] = distances(i, np.arange(i))
    while np.isfinite(table.min()):
        kept, gone = np.unravel_index(table.argmin(), table.shape)
        tracks[kept] = np.average(tracks[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        sizes[kept], labels[labels == gone] = sizes[kept] + sizes[gone], kept
        table[gone], table[:, gone] = np.inf, np.inf
        if len(others := np.setdiff1d(labels, kept)):
            table[kept, others] = table[others, kept] = distances(int(kept), others)
    survivors, labels = np.unique(labels, return_inverse=True)
    return np.argsort(np.argsort(-sizes[survivors], kind="stable"))[labels]


def cell_variances(values: Array, precision: Array) -> Array:
    """Each cell's noise in units of the loci's, from steps between neighbouring loci."""
    steps = np.diff(values, axis=1) ** 2 / (1 / precision[1:] + 1 / precision[:-1])
    return np.maximum(steps.mean(axis=1, dtype=np.float32), 0.05) if steps.size else np.ones(len(values), np.float32)


def find_subclone(values: Array, precision: Array, windows: list[slice]) -> Array | None:
    """The cells (of cells x loci) that stand apart in one of the `windows`, or None.

    Any cut through noise gives two groups that differ. So cells are picked by every other locus of a window, and must
    differ in the loci between as well.
    """
    if len(values) < 3 * _FEWEST_CELLS or not windows:
        return None
    values, variance = values - np.median(values, axis=0), cell_variances(values, precision)
    masks = np.zeros((2, len(windows), values.shape[1]), np.float32)
    for i, loci in enumerate(windows):
        for half in (0, 1):
            masks[half, i, loci.start + half : loci.stop : 2] = precision[loci.start + half : loci.stop : 2]
    totals = masks.sum(axis=2)
    halves = np.stack([values @ mask.T for mask in masks]) / totals[:, None]
    halves -= np.median(halves, axis=1, keepdims=True)

    best, found = float(_HELD_OUT_Z), None
    for sign in (1, -1):
        order = np.argsort(-(sign * halves - STEP) / variance[:, None], axis=1)
        weights = 1 / variance[order]
        sums = np.cumsum(np.take_along_axis(sign * halves[::-1], order, axis=1) * weights, axis=1)[
            :, : len(values) // 2
        ]
        counts = np.cumsum(weights, axis=1)[:, : len(values) // 2]
        shift, z = (
            sums.sum(axis=0) / counts.sum(axis=0),
            (sums * np.sqrt(totals[::-1, None] / counts)).sum(axis=0) / 2**0.5,
        )
        z[(shift < STEP) | (np.arange(len(z))[:, None] < _FEWEST_CELLS - 1)] = 0
        k, window = np.unravel_index(z.argmax(), z.shape)
        if z[k, window] > best:
            best, found = z[k, window], (int(window), sign * shift[k, window], (k + 1) / len(values))
    if found is None:
        return None
    window, shift, share = found
    whole = np.average(halves[:, :, window], axis=0, weights=totals[:, window])
    members = _two_levels(whole, variance / totals[:, window].sum(), shift, share)
    return members if _FEWEST_CELLS <= members.sum() <= len(values) - _FEWEST_CELLS else None


def _two_levels(values: Array, variance: Array, shift: float, share: float) -> Array:
    """Which values belong to the shifted one of two levels, by EM."""
    base = 0.0
    for _ in range(20):
        odds = np.log(share / (1 - share)) + ((values - base) ** 2 - (values - shift) ** 2) / (2 * variance)
        shifted = np.clip(expit(odds), 1e-6, 1 - 1e-6)
        base, shift = (float(np.average(values, weights=weight / variance)) for weight in (1 - shifted, shifted))
        share = float(shifted.mean())
    return shifted > 0.5


@dataclass(frozen=True)
class Profiles:
    """Log2 profiles x loci, and the precision of a typical cell's loci."""

    values: Array
    precision: Array

    def log_likelihoods(self, cells: Array) -> Array:
        """Cells x profiles, against a flat genome. A cell's offset is free, since its depth is not known."""
        centred = self.values - np.average(self.values, axis=1, weights=self.precision)[:, None]
        fit = products(cells, centred * self.precision) - 0.5 * (centred**2 @ self.precision).astype(np.float32)
        return fit * (_TEMPER / cell_variances(cells, self.precision))[:, None]


def mixing_shares(log_likelihoods: Array, classes: Array, start: Array, floor: float) -> Array:
    """Classes x profiles: the share of each profile among the cells of each class, by EM from `start`."""
    shares, sizes = start + floor, np.bincount(classes, minlength=len(start))[:, None]
    for _ in range(5):
        posterior = softmax(log_likelihoods + np.log(shares)[classes], axis=1)
        counts = np.stack([np.bincount(classes, column, len(start)) for column in posterior.T], axis=1)
        shares = (counts + start) / (sizes + 1) + floor
    return shares
