"""Adaptive windows: the partition of each chromosome that is most likely."""

import numpy as np

from ..kernels import Array, kernel
from ..layout import Layout
from ..model.gene_model import GeneModel
from ..runs import Runs
from .evidence import row_evidence
from .hmm import TEMPER, default_prior, own_prior, posterior_track

_PASSES = 2
CUT_PENALTY = 3.0  # log-likelihood
CELL_CUT_PENALTY = 9.0  # cell types differ in whole neighbourhoods of genes, and no programs were removed
_LEAST_STEP = 0.003
_ONE_EVENT = 0.25  # log2
NEUTRAL = 0.2  # log2


def copy_number_track(ratios: Array, genes: GeneModel, layout: Layout) -> tuple[Array, Array, Array]:
    """The posterior mean log2 ratio of each row and bin, with the bins' own estimates and their precisions."""
    track = np.zeros((len(ratios), layout.n_bins), np.float32)
    for turn in range(_PASSES):
        means, precisions = row_evidence(ratios, track, genes, layout)
        track = posterior_track(means, precisions, layout, own_prior(track) if turn else default_prior())
    return track, means, precisions


def best_partition(track: Array, means: Array, precisions: Array, layout: Layout, penalty: float) -> Runs:
    """The segments of each row. Cuts are tried where the posterior `track` is steepest."""
    steps = np.abs(np.diff(track, axis=1, prepend=track[:, :1], append=track[:, -1:]))
    candidates = steps[:, :-1] > _LEAST_STEP
    candidates &= steps[:, :-1] >= steps[:, 1:]
    candidates[:, 1:] &= steps[:, 1:-1] > steps[:, :-2]
    starts = np.zeros(track.shape, bool)
    _partition(means, precisions, candidates, layout.chromosome_bins, penalty / TEMPER, starts)
    segments = Runs.tiling(starts)
    # A gain that steps by a fraction of a copy is one gain.
    level = segments.sums(track) / (segments.stop - segments.first)
    smaller = np.minimum(np.abs(level[1:]), np.abs(level[:-1]))
    needless = (smaller > NEUTRAL) & (np.abs(np.diff(level)) < _ONE_EVENT)
    starts[segments.row[1:], segments.first[1:]] = ~needless
    starts[:, layout.chromosome_bins[:-1]] = True
    return Runs.tiling(starts)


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
