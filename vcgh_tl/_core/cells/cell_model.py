"""Copy number of cells: correct pools of them as bulk samples, then join and split the pools into clones.

`fit` sees a sample of the cells. `CellModel.apply` then gives any cell its own ratios and its clone.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..kernels import Array
from ..layout import Layout
from ..segment import hmm
from ..segment.evidence import GeneModel, ratio_evidence
from . import clones
from .pools import Pools, pooled_ratios

_STRAY = 1e-4  # the chance that a cell belongs to another clone than all the rest of its pool
_OTHER_CLONE = 0.02  # the same, among aneuploid clones
_SOFT = 0.2  # keeps the logarithm of an empty locus finite
_MOST_SPLITS = 8


@dataclass(frozen=True)
class PooledGenes:
    """Pools x genes: mean shares of a cell's total, and corrected log2 ratios."""

    shares: Array
    ratios: Array
    unit: float
    genes: GeneModel
    layout: Layout

    def ratios_of(self, shares: Array, pool: Array, labels: Array) -> Array:
        """The ratios of any groups of cells: those of their cells' pools, plus how their `shares` differ from them."""
        counts = np.zeros((len(shares), len(self.shares)), np.float32)
        np.add.at(counts, (labels[labels >= 0], pool[labels >= 0]), 1)
        sizes = counts.sum(axis=1)
        mix = counts / np.maximum(sizes, 1)[:, None]
        own = pooled_ratios(shares, mix @ self.shares, sizes, self.unit)
        own -= np.median(own, axis=1, keepdims=True)
        return np.where(sizes[:, None] > 0, mix @ self.ratios + own, np.float32("nan"))

    def tracks(self, ratios: Array) -> Array:
        """The copy-number track of each row."""
        return hmm.segment(partial(ratio_evidence, ratios, genes=self.genes, layout=self.layout), self.layout)[0]


@dataclass(frozen=True)
class CellModel:
    """For each pool: its loci's sums, what to add to a cell's ratios against them, and the odds of each clone."""

    pools: Pools
    sums: Array
    offsets: Array
    log_shares: Array
    profiles: clones.Profiles

    def apply(self, loci: Array, scores: Array, strata: Array) -> tuple[Array, Array]:
        """Cells x loci of log2 ratios, and each cell's clone."""
        pool = self.pools.assign(scores, strata)
        ratios = _against(loci, self.sums[pool]) + self.offsets[pool]
        return ratios, np.argmax(self.profiles.log_likelihoods(ratios) + self.log_shares[pool], axis=1)


def fit(
    loci: Array,
    pool: Array,
    pools: Pools,
    is_reference: Array,
    pooled: PooledGenes,
    locus_edges: Array,
    shares_of: Callable[[Array], Array],
) -> tuple[CellModel, Array]:
    """The model, and clones x genes of ratios. `shares_of` pools the sample's cells by a label; references get -1."""
    layout, n_pools = pooled.layout, len(pooled.ratios)
    tracks, sums = pooled.tracks(pooled.ratios), _means_by(loci, pool, n_pools)
    residuals = _against(loci, sums[pool])
    # What sets a pool's loci apart is its cell type, except for its copy number.
    offsets = at_loci(tracks, layout, locus_edges) - _means_by(residuals, pool, n_pools)
    values = residuals + offsets[pool]
    precision = locus_precision(values, pool)

    tested = np.unique(pool[~is_reference])
    clone_of = np.full(n_pools, -1)
    if len(tested):
        clone_of[tested] = clones.merge(tracks[tested], np.bincount(pool)[tested], layout)
    labels = _split(values, precision, clone_of[pool], _windows(layout, locus_edges))
    ratios = pooled.ratios_of(shares_of(labels), pool, labels) if len(tested) else np.zeros_like(pooled.ratios[:1])
    for is_last in (False, True):
        tracks = pooled.tracks(ratios)
        profiles = clones.Profiles(at_loci(tracks, layout, locus_edges), precision)
        log_shares = _log_shares(
            labels, pool, n_pools, clones.differing(tracks, np.zeros(1), layout) >= clones.DIFFERENT
        )
        if not is_last and len(ratios) > 1:
            # A pool may mix clones, so each cell chooses again. Then every split must also hold gene by gene.
            chosen = np.argmax(profiles.log_likelihoods(values) + log_shares[pool], axis=1)
            labels[labels >= 0] = np.unique(chosen[labels >= 0], return_inverse=True)[1]
            ratios = pooled.ratios_of(shares_of(labels), pool, labels)
            joined = clones.merge(pooled.tracks(ratios), np.bincount(labels + 1)[1:], layout)
            ratios, labels = (
                _means_by(ratios, joined, joined.max() + 1, np.bincount(labels + 1)[1:]),
                np.r_[joined, -1][labels],
            )
    return CellModel(pools, sums, offsets, log_shares, profiles), ratios


def _log_shares(labels: Array, pool: Array, n_pools: int, is_aneuploid: Array) -> Array:
    """Pools x clones of prior odds. Expression tells tumour from normal far better than one clone from another."""
    shares = _means_by(labels[:, None] == np.arange(len(is_aneuploid)), pool, n_pools)
    return np.log(shares + _STRAY + _OTHER_CLONE * (shares @ is_aneuploid)[:, None] * is_aneuploid)


def at_loci(tracks: Array, layout: Layout, locus_edges: Array) -> Array:
    """The mean of rows x bins over the genes of each locus."""
    sums = np.add.reduceat(tracks.take(layout.bin_of_gene, axis=1), locus_edges[:-1], axis=1)
    return sums / np.diff(locus_edges).astype(np.float32)


def locus_precision(values: Array, labels: Array) -> Array:
    """One over the variance of each locus among cells of one label."""
    residuals = values - _means_by(values, labels, labels.max() + 1)[labels]
    return (1 / (np.mean(residuals**2, axis=0) + 0.01)).astype(np.float32)


def _against(loci: Array, expected: Array) -> Array:
    """Log2 ratios of cells' loci to their pool's, centred within each cell."""
    ratios = (loci + np.float32(1e-3)) / (expected + np.float32(1e-3))
    ratios /= ratios.mean(axis=1, keepdims=True)
    ratios = np.log2(ratios + np.float32(_SOFT)) * np.float32(1 + _SOFT)
    return ratios - ratios.mean(axis=1, keepdims=True)


def _means_by(values: Array, labels: Array, n: int, weights: Array | int = 1) -> Array:
    members = ((labels == np.arange(n)[:, None]) * weights).astype(np.float32)
    return members @ values.astype(np.float32) / np.maximum(members.sum(axis=1, keepdims=True), 1)


def _windows(layout: Layout, locus_edges: Array) -> list[slice]:
    """The loci of each arm and chromosome that has two or more."""
    limits = [np.searchsorted(locus_edges, edges) for edges in (layout.arm_edges, layout.chromosome_edges)]
    pairs = {(int(a), int(b)) for edges in limits for a, b in itertools.pairwise(edges) if b - a >= 2}
    return [slice(*pair) for pair in sorted(pairs)]


def _split(values: Array, precision: Array, labels: Array, windows: list[slice]) -> Array:
    labels, pending, n_splits = labels.copy(), list(range(labels.max() + 1)), 0
    while pending and n_splits < _MOST_SPLITS:
        cells = np.flatnonzero(labels == (label := pending.pop(0)))
        if (apart := clones.find_subclone(values[cells], precision, windows)) is not None:
            labels[cells[apart]] = new = labels.max() + 1
            pending += [label, new]
            n_splits += 1
    return labels
