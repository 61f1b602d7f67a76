"""Copy number along the genome: a hidden Markov model whose states are log2 ratios."""

import numpy as np

from .kernels import Array, kernel
from .layout import Layout

LEVELS = np.r_[-2.2, -1.5, -1.1, -0.9, -0.75, np.arange(-9, 10) * 0.07, 0.75, 0.9, 1.1, 1.35, 1.7, 2.2, 2.8, 3.6]
LEVELS = LEVELS.astype(np.float32)
_N_LEVELS = len(LEVELS)
_JUMPS_PER_GENOME = 60
_MOST_JUMPS_PER_GENE = 0.015
_CENTROMERE_ODDS = 10
_NEUTRAL_SHARE = 0.3
_OWN_SHARE = 0.8
TEMPER = 0.7  # neighbouring bins share some of their noise


def default_prior() -> Array:
    """The level that a jump lands on, before anything is known about the row."""
    prior = np.exp(-np.abs(LEVELS) / 0.3) * np.gradient(LEVELS)
    return ((1 - _NEUTRAL_SHARE) * prior / prior.sum() + _NEUTRAL_SHARE * (LEVELS == 0)).astype(np.float32)


def jump_probabilities(layout: Layout) -> Array:
    """The chance that each bin draws a new level."""
    chance = min(_JUMPS_PER_GENOME / layout.n_bins, _MOST_JUMPS_PER_GENE * layout.bin_size)
    jumps = np.full(layout.n_bins, chance, np.float32)
    jumps[layout.bin_of_gene[layout.arm_edges[:-1]]] = min(0.5, _CENTROMERE_ODDS * chance)
    jumps[layout.chromosome_bins[:-1]] = 1
    return jumps


def posterior_track(
    means: Array, precisions: Array, jumps: Array, priors: Array, levels: Array = LEVELS
) -> tuple[Array, Array]:
    """The posterior mean level of each row and bin, and each row's prior for a next pass.

    A tumour's purity and ploidy allow only a few levels, so the next prior favours those that the row has used.
    """
    track = np.empty_like(means)
    usage = np.zeros((len(means), _N_LEVELS), np.float32)
    priors = np.array(np.broadcast_to(priors, usage.shape), np.float32, order="C")
    _forward_backward(means, precisions * np.float32(TEMPER), jumps, priors, levels, track, usage)
    return track, _OWN_SHARE * usage / means.shape[1] + (1 - _OWN_SHARE) * default_prior()


@kernel
def _forward_backward(
    means: Array, precisions: Array, jumps: Array, priors: Array, levels: Array, track: Array, usage: Array
) -> None:
    zero, one = np.float32(0), np.float32(1)
    n_bins = means.shape[1]
    forward = np.zeros((n_bins + 1, _N_LEVELS), np.float32)
    emission = np.empty((n_bins, _N_LEVELS), np.float32)
    backward = np.empty(_N_LEVELS, np.float32)
    for row in range(len(means)):
        prior, used = priors[row], usage[row]
        for b in range(n_bins):
            mean, precision = means[row, b], precisions[row, b] / np.float32(16)
            for k in range(_N_LEVELS):
                # Student's t with 15 degrees of freedom: robust, and it needs no exponential.
                density = one / min(one + precision * (mean - levels[k]) * (mean - levels[k]), np.float32(100))
                density *= density
                density *= density
                emission[b, k] = density * density
        total = one
        for b in range(n_bins):
            jump, stay = jumps[b], (one - jumps[b]) / total
            total = zero
            for k in range(_N_LEVELS):
                value = (jump * prior[k] + stay * forward[b, k]) * emission[b, k]
                forward[b + 1, k] = value
                total += value
        for k in range(_N_LEVELS):
            backward[k] = one
        for b in range(n_bins - 1, -1, -1):
            total, moment, landing = zero, zero, zero
            for k in range(_N_LEVELS):
                total += forward[b + 1, k] * backward[k]
                moment += forward[b + 1, k] * backward[k] * levels[k]
                landing += backward[k] * emission[b, k] * prior[k]
            track[row, b] = moment / total
            jump, stay, share = jumps[b], (one - jumps[b]) / landing, one / total
            for k in range(_N_LEVELS):
                used[k] += forward[b + 1, k] * backward[k] * share
                backward[k] = jump + stay * backward[k] * emission[b, k]
