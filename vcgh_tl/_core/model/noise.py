"""How a gene's noise leans on that of genes at its level."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..kernels import Array

PRIOR_ROWS = 6  # what was known before a cohort counts as so many of its rows
LEAST_VARIANCE = 0.15**2  # log2: no gene is steadier than this


def level_trend(values: Array, by_level: Array) -> Array:
    """The mean of `values` over genes of about the same level."""
    trend = np.empty_like(values)
    trend[by_level] = uniform_filter1d(values[by_level], len(values) // 8 + 1)
    return trend
