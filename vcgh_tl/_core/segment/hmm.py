"""Copy number along the genome: a hidden Markov model whose states are log2 ratios."""

from functools import cache

import numpy as np

from ..kernels import Array, histograms, kernel
from ..layout import Layout

LEVELS = np.r_[-2.4, -1.8, -1.4, -1.1, -0.9, -0.75, np.arange(-8, 9) * 0.08, 0.75, 0.9, 1.1, 1.35, 1.6, 2, 2.5, 3, 3.7]
LEVELS = LEVELS.astype(np.float32)
_JUMPS_PER_GENOME = 70
_MOST_JUMPS_PER_GENE = 0.015
_CENTROMERE_ODDS = 20
_NEUTRAL_SHARE = 0.3
_EXTREME = 0.005  # density of amplifications and deep deletions, against that of small changes
_OWN_SHARE = 0.8
TEMPER = 0.8  # neighbouring bins share some of their noise


@cache
def default_prior() -> Array:
    """The level that a jump lands on, before anything is known about the row."""
    prior = (np.exp(-np.abs(LEVELS) / 0.3) + _EXTREME) * np.gradient(LEVELS)
    return ((1 - _NEUTRAL_SHARE) * prior / prior.sum() + _NEUTRAL_SHARE * (LEVELS == 0)).astype(np.float32)


def jump_probabilities(layout: Layout) -> Array:
    """The chance that each bin draws a new level."""
    chance = min(_JUMPS_PER_GENOME / layout.n_bins, _MOST_JUMPS_PER_GENE * layout.bin_size)
    jumps = np.full(layout.n_bins, chance, np.float32)
    jumps[layout.bin_of_gene[layout.arm_edges[:-1]]] = min(0.5, _CENTROMERE_ODDS * chance)
    jumps[layout.chromosome_bins[:-1]] = 1
    return jumps


def posterior_track(
    means: Array, precisions: Array, layout: Layout, priors: Array, levels: Array = LEVELS, readout: Array | None = None
) -> Array:
    """The posterior mean of each row and bin: of its level, or of the `readout` that each level stands for."""
    track = np.empty_like(means)
    priors = np.array(np.broadcast_to(priors, (len(means), len(levels))), np.float32, order="C")
    readout = levels if readout is None else readout.astype(np.float32)
    # Student's t with 15 degrees of freedom: it is robust, and needs no exponential.
    scaled = precisions * np.float32(TEMPER / 16)
    _forward_backward(means, scaled, jump_probabilities(layout), layout.chromosome_bins, priors, levels, readout, track)
    return track


def own_prior(track: Array) -> Array:
    """Each row's prior for a next pass: purity and ploidy allow only a few levels, so it favours those in `track`."""
    places = np.arange(-250, 381) / 100
    nearest = np.searchsorted(places, (LEVELS[1:] + LEVELS[:-1]) / 2)
    counts = np.add.reduceat(histograms(track, np.ones(track.shape[1]), places), np.r_[0, nearest], axis=1)
    return _OWN_SHARE * counts / track.shape[1] + (1 - _OWN_SHARE) * default_prior()


@kernel
def _forward_backward(
    means: Array,
    precisions: Array,
    jumps: Array,
    edges: Array,
    priors: Array,
    levels: Array,
    readout: Array,
    track: Array,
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
