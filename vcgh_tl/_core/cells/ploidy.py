"""Which groups are aneuploid, and how likely each of their cells is to be."""

import numpy as np
from scipy.special import softmax

from ..kernels import Array, in_threads, products, row_blocks, serial_blas
from ..runs import Runs
from . import clones
from .cell_model import locus_precision

_STRAY = 1e-3  # the least share of any profile among a group's cells


def long_shares(regions: Runs, log2: Array, n_groups: int, n_genes: int, *, whole_copies: bool) -> Array:
    """The share of each group's genes in regions too long for co-expression to explain."""
    long = regions.lengths >= clones.DIFFERENT * n_genes * 0.8
    if whole_copies:  # as in a pure group of cells, where less is the mark of its cell type
        long &= np.abs(log2) >= clones.STEP
    return np.bincount(regions.row[long], regions.lengths[long], n_groups) / n_genes


@serial_blas()
def weigh_cells(
    values: Array, groups: Array, n_groups: int, aneuploid: Array, tracks: Array, sample: Array, block_size: int
) -> tuple[Array, Array]:
    """Each cell's chance of being aneuploid, and its amplitude of the profile that fits it best.

    `values` is cells x loci, `tracks` has the profiles of the `aneuploid` groups, and the fit sees the `sample` cells.
    """
    profiles = clones.Profiles(
        np.vstack([np.zeros_like(tracks[0]), tracks]), locus_precision(values[sample], groups[sample])
    )
    start = np.zeros((n_groups, len(aneuploid) + 1))
    start[:, 0], start[aneuploid, np.arange(len(aneuploid)) + 1] = 1, 1
    start[aneuploid, 0] = 0.1
    shares = clones.mixing_shares(profiles.log_likelihoods(values[sample]), groups[sample], start, _STRAY)
    axes = tracks - np.average(tracks, axis=1, weights=profiles.precision)[:, None]
    axes = axes * profiles.precision / (axes**2 @ profiles.precision + 1e-9)[:, None]
    chance, score = np.empty((2, len(values)))

    def weigh(cells: slice) -> None:
        odds = profiles.log_likelihoods(values[cells]) + np.log(shares)[groups[cells]]
        chance[cells] = 1 - softmax(odds, axis=1)[:, 0]
        score[cells] = np.take_along_axis(products(values[cells], axes), odds[:, 1:].argmax(axis=1)[:, None], 1)[:, 0]

    in_threads(weigh, row_blocks(len(values), block_size))
    return chance, score
