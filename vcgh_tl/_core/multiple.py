"""Correction for multiple testing."""

import numpy as np

from .kernels import Array


def posterior_qvalues(probabilities: Array) -> Array:
    """For each finding, the expected share of false ones among those at least as probable (Storey 2003)."""
    errors = np.sort(1 - probabilities)
    shares = np.cumsum(errors) / np.arange(1, len(errors) + 1)
    return shares[np.searchsorted(errors, 1 - probabilities, "right") - 1]


def qvalues(pvalues: Array, *, method: str = "fdr_bh", n_tests: int = 0) -> Array:
    """Adjusted p-values; NaN stays NaN. If `n_tests` is more than there are p-values, the rest count as 1."""
    from statsmodels.stats.multitest import multipletests  # slow to import

    adjusted = np.full(len(pvalues), np.nan)
    known = np.flatnonzero(np.isfinite(pvalues))
    if len(known):
        family = np.r_[pvalues[known], np.ones(max(n_tests - len(known), 0))]
        with np.errstate(divide="ignore"):
            adjusted[known] = multipletests(family, method=method)[1][: len(known)]
    return adjusted
