"""Adaptive windows: the partition of each chromosome that is most likely."""

import numpy as np

from .evidence import row_evidence
from .gene_model import GeneModel
from .hmm import TEMPER, default_prior, jump_probabilities, posterior_track
from .kernels import Array, kernel
from .layout import Layout

_PASSES = 2
_CUT_PENALTY = 4.0  # log-likelihood
_LEAST_STEP = 0.003


def copy_number_track(ratios: Array, genes: GeneModel, layout: Layout) -> tuple[Array, Array, Array]:
    """The posterior mean log2 ratio of each row and bin, with the bins' own estimates and their precisions."""
    track, priors = np.zeros((len(ratios), layout.n_bins), np.float32), default_prior()
    for _ in range(_PASSES):
        means, precisions = row_evidence(ratios, track, genes, layout)
        track, priors = posterior_track(means, precisions, jump_probabilities(layout), priors)
    return track, means, precisions


def best_partition(track: Array, means: Array, precisions: Array, layout: Layout) -> Array:
    """Rows x bins, true where a segment starts. Cuts are tried where the posterior `track` is steepest."""
    steps = np.abs(np.diff(track, axis=1, prepend=track[:, :1], append=track[:, -1:]))
    candidates = steps[:, :-1] > _LEAST_STEP
    candidates &= steps[:, :-1] >= steps[:, 1:]
    candidates[:, 1:] &= steps[:, 1:-1] > steps[:, :-2]
    starts = np.zeros(track.shape, bool)
    _partition(means, precisions, candidates, layout.chromosome_bins, _CUT_PENALTY / TEMPER, starts)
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
