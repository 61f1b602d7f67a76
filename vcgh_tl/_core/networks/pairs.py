"""The pairs of genes that pass a threshold, which permutations of the calls may set."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._logging import logger, progress
from ..kernels import Array
from . import relevance
from .mutual_information import N_BINS, TIE, Edges, tiles


@dataclass(frozen=True)
class Pairs:
    """The kept pairs, histograms of all pairs, the lowest threshold, and the highest value among permuted calls."""

    edges: Edges
    observed: Array
    permuted: Array  # the mean over permutations
    threshold: float
    tmi: float | None

    def matrices(self, columns: Array, size: int) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        """Symmetric matrices of the values and of their signs, in which the genes stand at `columns`."""
        edges, columns = self.edges, columns.astype(np.int32)
        half = sparse.csr_matrix((edges.mi * edges.sign, (columns[edges.first], columns[edges.second])), (size, size))
        mi = half + half.T
        sign = sparse.csr_matrix((np.sign(mi.data).astype(np.int8), mi.indices.copy(), mi.indptr.copy()), mi.shape)
        np.abs(mi.data, out=mi.data)
        return mi, sign


def find_pairs(
    calls: Array, entropy: Array, threshold: float | None, fdr: float | None, n_permutations: int, seed: int
) -> Pairs:
    """For genes x samples in order of `entropy`: the pairs above `threshold`, within `fdr`, or else above the TMI."""
    if len(calls) < 2:  # two genes that never change stand in, and share nothing
        calls, entropy = np.zeros((2, calls.shape[1]), np.int8), np.zeros(2)
    parts = tiles(np.array([0, len(calls)]) if fdr is None else relevance.entropy_classes(entropy))
    n_pairs = len(calls) * (len(calls) - 1) // 2
    if threshold is not None and (expected := relevance.expected_edges(calls, threshold)) > relevance.MOST_EDGES:
        raise relevance.too_many(expected)

    rng, tmi = np.random.default_rng(seed), 0.0
    permuted = np.zeros((max(tile.stratum for tile in parts) + 1, N_BINS), np.int64)
    limits: Array | float
    with progress("Pairs of genes", n_pairs * (n_permutations + 1 + (fdr is not None))) as bar:
        for _ in range(n_permutations):
            null = relevance.all_pairs(rng.permuted(calls, axis=1), parts, 1.0, bar.update)
            permuted, tmi = permuted + null.histograms, max(tmi, null.highest)
        if fdr is not None:
            histograms = relevance.all_pairs(calls, parts, 1.0, bar.update).histograms
            limits = relevance.fdr_thresholds(histograms, permuted, fdr)
        elif threshold is None:
            limits = max(tmi, relevance.lowest_threshold(calls))
            if limits > tmi + TIE:
                logger.warning(f"Too many pairs pass the TMI of {tmi:.3g}. Keeping those above {limits:.3g}.")
        else:
            limits = threshold
        observed = relevance.all_pairs(calls, parts, limits, bar.update)
    mean = permuted.sum(axis=0) / (n_permutations or np.nan)
    return Pairs(
        observed.edges, observed.histograms.sum(axis=0), mean, float(np.min(limits)), tmi if n_permutations else None
    )
