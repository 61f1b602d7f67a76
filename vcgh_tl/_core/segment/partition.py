"""Adaptive windows: the partition of each chromosome that has the highest penalised likelihood.

This is optimal partitioning (Jackson et al. 2005, IEEE Signal Process Lett 12:105), among the cuts that the track
suggests.
"""

import numpy as np

from ..kernels import Array, kernel
from ..layout import Layout
from ..runs import Runs
from .evidence import Evidence

CUT_PENALTY = 3.0  # log-likelihood: low, since each window must still be significant to become a region
CELL_CUT_PENALTY = 9.0  # cell types differ in whole neighbourhoods of genes
NEUTRAL = 0.2  # log2: one copy gained in 30% of the cells
_LEAST_STEP = 0.003  # log2: the track is flat
_ONE_EVENT = 0.25  # log2: under half of one copy


def best_partition(track: Array, evidence: Evidence, layout: Layout, penalty: float) -> Runs:
    """Runs of bins that tile each row. Cuts are tried where the `track` is steepest."""
    steps = np.abs(np.diff(track, axis=1, prepend=track[:, :1], append=track[:, -1:]))
    candidates = steps[:, :-1] > _LEAST_STEP
    candidates &= steps[:, :-1] >= steps[:, 1:]
    candidates[:, 1:] &= steps[:, 1:-1] > steps[:, :-2]
    starts = optimal_starts(evidence, candidates, layout.chromosome_bins, penalty)
    segments = Runs.tiling(starts)
    # A gain that steps by a fraction of a copy is one gain.
    level = segments.sums(track) / segments.lengths
    smaller = np.minimum(np.abs(level[1:]), np.abs(level[:-1]))
    needless = (smaller > NEUTRAL) & (np.abs(np.diff(level)) < _ONE_EVENT)
    starts[segments.row[1:], segments.first[1:]] = ~needless
    starts[:, layout.chromosome_bins[:-1]] = True
    return Runs.tiling(starts)


def optimal_starts(evidence: Evidence, candidates: Array, edges: Array, penalty: float) -> Array:
    """Rows x bins: where segments start, among the `edges` of chromosomes and the `candidates`.

    A segment scores `sum(precision * mean)**2 / (sum(precision) + 1) / 2 - penalty`, and the total is the highest.
    """
    starts = np.zeros(candidates.shape, bool)
    _partition(evidence.means, evidence.precisions, candidates, edges, float(penalty), starts)
    return starts


@kernel
def _partition(means: Array, precisions: Array, candidates: Array, edges: Array, penalty: float, starts: Array) -> None:
    size = means.shape[1] + 1
    cuts, previous = np.empty(size, np.int64), np.empty(size, np.int64)
    sums, weights, best = np.empty(size), np.empty(size), np.empty(size)
    for row in range(len(means)):
        for chromosome in range(len(edges) - 1):
            first, stop = edges[chromosome], edges[chromosome + 1]
            cuts[0], sums[0], weights[0], best[0] = first, 0.0, 0.0, 0.0
            n, total, weight = 0, 0.0, 0.0
            for b in range(first, stop):
                total += means[row, b] * precisions[row, b]
                weight += precisions[row, b]
                if b + 1 < stop and not candidates[row, b + 1]:
                    continue
                n += 1
                cuts[n], sums[n], weights[n], best[n], previous[n] = b + 1, total, weight, -np.inf, 0
                for i in range(n):
                    value = best[i] + 0.5 * (total - sums[i]) ** 2 / (weight - weights[i] + 1.0) - penalty
                    if value > best[n]:
                        best[n], previous[n] = value, i
            while n > 0:
                n = previous[n]
                starts[row, cuts[n]] = True
