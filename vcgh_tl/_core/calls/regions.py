"""Regions of gain and loss, from the windows of a scan."""

import numpy as np

from ..kernels import Array
from ..runs import Runs


def joined_lengths(windows: Runs, sign: Array, chromosome_edges: Array) -> Array:
    """For each window, in order: the genes in it and in those of its `sign` that adjoin it on its chromosome."""
    opens = np.isin(windows.first, chromosome_edges)
    opens[1:] |= (np.diff(windows.row) != 0) | (sign[1:] != sign[:-1]) | (windows.first[1:] != windows.stop[:-1])
    stretch = np.cumsum(opens)
    return np.bincount(stretch, windows.lengths).astype(int)[stretch]
