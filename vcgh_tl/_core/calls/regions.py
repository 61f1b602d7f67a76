"""Regions of gain and loss, from the windows of a scan."""

import numpy as np

from ..kernels import Array
from ..runs import Runs

_SCALE_ERROR = 0.2  # of a level: genes follow copy number more closely on some platforms and in some tissues


def level_intervals(level: Array, margin: Array) -> tuple[Array, Array]:
    """The limits of 95% intervals, from the `margin` that noise leaves and the uncertainty of the scale."""
    half = np.hypot(margin, 1.96 * _SCALE_ERROR * level)
    return level - half, level + half


def joined_lengths(windows: Runs, sign: Array, chromosome_edges: Array) -> Array:
    """For each window, in order: the genes in it and in those of its `sign` that adjoin it on its chromosome."""
    opens = np.isin(windows.first, chromosome_edges)
    opens[1:] |= (np.diff(windows.row) != 0) | (sign[1:] != sign[:-1]) | (windows.first[1:] != windows.stop[:-1])
    stretch = np.cumsum(opens)
    return np.bincount(stretch, windows.lengths).astype(int)[stretch]
