"""Agreement between copy number from expression and from DNA."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..kernels import Array, histograms, nan_median

_LEAST_SPREAD = 0.05  # log2; a flat genome matches nothing
_GOOD_MATCH = 0.5
_MARGIN = 0.2


def centred(dna: Array) -> Array:
    """Each row less its commonest level, as the estimates are. Values that the DNA's maker centred stay as they are."""
    offsets = np.arange(-100, 101, dtype=np.float32) / 100
    median = np.nan_to_num(nan_median(dna))[:, None]
    density = gaussian_filter1d(histograms(dna - median, np.ones(dna.shape[1]), offsets), 4, mode="constant")
    mode = median + offsets[(density * np.exp(-0.5 * (offsets / 0.3) ** 2)).argmax(axis=1), None]
    near = np.nan_to_num(nan_median(np.where(np.abs(dna - mode) < 0.1, dna, np.nan)))
    return dna - near[:, None]


def best_matches(estimates: Array, dna: Array) -> tuple[Array, Array, Array]:
    """For each row of `estimates`: the row of `dna` that it is most like, their correlation, and whether it is a swap.

    A swap is a good match to another row's DNA that no estimate betters, and far better than either row's own.
    """
    first, second = (np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True)) for values in (estimates, dna))
    known = np.isfinite(dna).astype(np.float32)
    varies = (first.std(axis=1)[:, None] > _LEAST_SPREAD / 2) & (
        (second**2).sum(axis=1) > _LEAST_SPREAD**2 * known.sum(axis=1)
    )
    r = first @ second.T / np.sqrt(np.maximum(first**2 @ known.T * (second**2).sum(axis=1), 1e-12)) * varies
    best, rows = r.argmax(axis=1), np.arange(len(r))
    top, own = r[rows, best], r[rows, rows]
    swap = (top > _GOOD_MATCH) & (top > np.maximum(own, own[best]) + _MARGIN) & (r.argmax(axis=0)[best] == rows)
    return np.where(top > 0, best, -1), top, swap
