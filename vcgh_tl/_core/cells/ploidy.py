"""Which groups are aneuploid, and how likely each of their cells is to be."""

import numpy as np
from scipy.special import expit, logit, softmax

from ..kernels import Array, in_threads, products, row_blocks, serial_blas
from . import clones
from .cell_model import locus_precision
from .tree import Event

_BLOCK = 2048
_UNLIKE_CLONE = 0.02  # the chance that a cell differs from its clone in one event
_STRAY = 1e-3  # the least share of any profile among a group's cells


@serial_blas()
def weigh_cells(
    values: Array, groups: Array, patients: Array, owners: Array, aneuploid: Array, tracks: Array, sample: Array
) -> tuple[Array, Array]:
    """Each cell's chance of being aneuploid, and its amplitude of the profile that fits it best.

    `values` is cells x loci, `tracks` has the profiles of the `aneuploid` groups, and the fit sees the `sample` cells.
    `patients` is by cell, and `owners` by group.
    """
    n_groups = len(owners)

    def log_likelihoods(cells: Array | slice) -> Array:
        foreign = patients[cells, None] != owners[aneuploid]
        return profiles.log_likelihoods(values[cells]) - np.float32(1e9) * np.pad(foreign, ((0, 0), (1, 0)))

    profiles = clones.Profiles(
        np.vstack([np.zeros_like(tracks[0]), tracks]), locus_precision(values[sample], groups[sample])
    )
    start = np.zeros((n_groups, len(aneuploid) + 1))
    start[:, 0], start[aneuploid, np.arange(len(aneuploid)) + 1] = 1, 1
    start[aneuploid, 0] = 0.1
    shares = clones.mixing_shares(log_likelihoods(sample), groups[sample], start, _STRAY)
    axes = tracks - np.average(tracks, axis=1, weights=profiles.precision)[:, None]
    axes = axes * profiles.precision / (axes**2 @ profiles.precision + 1e-9)[:, None]
    chance, score = np.empty((2, len(values)))

    def weigh(cells: slice) -> None:
        odds = log_likelihoods(cells) + np.log(shares)[groups[cells]]
        chance[cells] = 1 - softmax(odds, axis=1)[:, 0]
        score[cells] = np.take_along_axis(products(values[cells], axes), odds[:, 1:].argmax(axis=1)[:, None], 1)[:, 0]

    in_threads(weigh, row_blocks(len(values), _BLOCK))
    return chance, score


def event_chances(values: Array, precision: Array, centres: Array, events: list[Event], clone: Array) -> Array:
    """Cells x events, from cells x loci. `centres` has the gene at the centre of each locus, and `clone` may be -1."""
    levels = np.array([each.level * ((centres >= each.first) & (centres < each.stop)) for each in events], np.float32)
    if not events:
        return np.zeros((len(values), 0))
    is_carrier = np.stack([np.isin(clone, list(each.carriers)) for each in events], axis=1)
    prior = np.where(clone[:, None] < 0, _STRAY, np.where(is_carrier, 1 - _UNLIKE_CLONE, _UNLIKE_CLONE))
    return expit(logit(prior) + clones.Profiles(levels, precision).log_likelihoods(values))
