"""Copy number along the genome: a hidden Markov model whose states are log2 ratios.

At each bin the level stays as it is or, with a small chance, is drawn anew from a prior. The forward-backward
algorithm (Rabiner 1989, Proc IEEE 77:257) then gives each bin's posterior over the levels:

    forward[b, k] = ((1 - jump[b]) forward[b - 1, k] + jump[b] prior[k]) x likelihood of level k at bin b

A *track* is the posterior mean of each row and bin.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..kernels import Array, histograms, kernel
from ..layout import Layout
from .evidence import Evidence

LEVELS = np.r_[-2.4, -1.8, -1.4, -1.1, -0.9, -0.75, np.arange(-8, 9) * 0.08, 0.75, 0.9, 1.1, 1.35, 1.6, 2, 2.5, 3, 3.7]
LEVELS = LEVELS.astype(np.float32)
_JUMPS_PER_GENOME = 70  # about as many segments as an aneuploid tumour has
_MOST_JUMPS_PER_GENE = 0.015  # on a small panel, a jump at every few genes would follow the noise
_CENTROMERE_ODDS = 20  # whole arms are the commonest events
_NEUTRAL_SHARE = 0.3  # of jumps land on exactly 0
_USUAL_CHANGE = 0.3  # log2: the scale of the prior's fall away from 0
_EXTREME = 0.005  # density of amplifications and deep deletions, against that of small changes
_OWN_SHARE = 0.8  # of a later pass's prior comes from the row's own levels


@cache
def default_prior() -> Array:
    """The level that a jump lands on, before anything is known about the row."""
    prior = (np.exp(-np.abs(LEVELS) / _USUAL_CHANGE) + _EXTREME) * np.gradient(LEVELS)
    return ((1 - _NEUTRAL_SHARE) * prior / prior.sum() + _NEUTRAL_SHARE * (LEVELS == 0)).astype(np.float32)


def _own_prior(track: Array) -> Array:
    """Purity and ploidy allow a row only a few levels, so a later pass favours those in its `track`."""
    places = np.arange(-250, 381) / 100
    nearest = np.searchsorted(places, (LEVELS[1:] + LEVELS[:-1]) / 2)
    counts = np.add.reduceat(histograms(track, np.ones(track.shape[1]), places), np.r_[0, nearest], axis=1)
    return _OWN_SHARE * counts / track.shape[1] + (1 - _OWN_SHARE) * default_prior()


def jump_probabilities(layout: Layout) -> Array:
    """The chance that each bin draws a new level."""
    chance = min(_JUMPS_PER_GENOME / layout.n_bins, _MOST_JUMPS_PER_GENE * layout.bin_size)
    jumps = np.full(layout.n_bins, chance, np.float32)
    jumps[layout.bin_of_gene[layout.arm_edges[:-1]]] = min(0.5, _CENTROMERE_ODDS * chance)
    jumps[layout.chromosome_bins[:-1]] = 1
    return jumps


def posterior(evidence: Evidence, layout: Layout, earlier: Array | None = None, readout: Array = LEVELS) -> Array:
    """Rows x bins: the posterior mean of the `readout` of each level. `earlier` is the track of an earlier pass."""
    means = np.ascontiguousarray(evidence.means, np.float32)
    priors = np.tile(default_prior(), (len(means), 1)) if earlier is None else _own_prior(earlier).astype(np.float32)
    # A bin's error is Student's t with 15 degrees of freedom: it is robust, and needs no exponential.
    scaled = np.ascontiguousarray(evidence.precisions, np.float32) / np.float32(16)
    track, jumps, readout = np.empty_like(means), jump_probabilities(layout), readout.astype(np.float32)
    _forward_backward(means, scaled, jumps, layout.chromosome_bins, priors, LEVELS, readout, track)
    return track


def segment(read: Callable[[Array | None], Evidence], layout: Layout, inflation: float = 1.0) -> tuple[Array, Evidence]:
    """The track, in two passes, and the evidence for it.

    `read` gives the evidence, and is told the track so far, against which outliers show. Neighbouring bins share some
    of their noise, which makes that of a long stretch `inflation` times the variance that the precisions say.
    """
    track = posterior(read(None).discounted(inflation), layout)
    evidence = read(track)
    return posterior(evidence.discounted(inflation), layout, track), evidence


@kernel
def _forward_backward(
    means: Array,  # rows x bins
    precisions: Array,  # rows x bins, over the 16 of Student's t
    jumps: Array,  # bins
    edges: Array,  # chromosomes + 1: the first bin of each
    priors: Array,  # rows x levels
    levels: Array,
    readout: Array,  # levels
    track: Array,  # rows x bins: the result
) -> None:
    # Rows take turns at each bin, so that the processor can overlap their chains of dependent steps.
    zero, one = np.float32(0), np.float32(1)
    n_rows, n_levels, longest = len(means), len(levels), 0
    for chromosome in range(len(edges) - 1):
        longest = max(longest, edges[chromosome + 1] - edges[chromosome])
    forward = np.zeros((longest + 1, n_rows, n_levels), np.float32)
    emission = np.empty((longest, n_rows, n_levels), np.float32)
    backward = np.zeros((n_rows, n_levels), np.float32)
    scale = np.zeros(n_rows, np.float32)
    for chromosome in range(len(edges) - 1):
        first, size = edges[chromosome], edges[chromosome + 1] - edges[chromosome]
        for b in range(size):
            jump = jumps[first + b]
            for row in range(n_rows):
                mean, precision = means[row, first + b], precisions[row, first + b]
                stay, total = (one - jump) * scale[row], zero
                for k in range(n_levels):
                    density = one / min(one + precision * (mean - levels[k]) * (mean - levels[k]), np.float32(100))
                    density *= density
                    density *= density
                    density *= density
                    value = (jump * priors[row, k] + stay * forward[b, row, k]) * density
                    emission[b, row, k], forward[b + 1, row, k] = density, value
                    total += value
                scale[row] = one / total
        jump = one
        for back in range(size):
            at = np.uint64(size - 1 - back)  # unsigned, so that indexing needs no check for negatives
            for row in range(n_rows):
                stay, total, moment, landing = (one - jump) * scale[row], zero, zero, zero
                for k in range(n_levels):
                    later = jump + stay * backward[row, k]
                    posterior = forward[at + np.uint64(1), row, k] * later
                    total += posterior
                    moment += posterior * readout[k]
                    later *= emission[at, row, k]
                    landing += later * priors[row, k]
                    backward[row, k] = later
                track[row, first + size - 1 - back], scale[row] = moment / total, one / landing
            jump = jumps[first + size - 1 - back]
