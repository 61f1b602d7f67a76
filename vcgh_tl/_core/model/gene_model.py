"""How noisy each gene is, and how it follows copy number."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..kernels import Array
from ..layout import Layout

_LEAST_VARIANCE = 0.15**2
_TREND_ROWS = 6  # a gene's variance is padded with that of genes at its level, by this many rows' worth
_RESPONSE_PRIOR = 30  # the precision of the belief that a gene responds like those of its level


@dataclass(frozen=True)
class GeneModel:
    """A gene's log2 ratio is `response` times the log2 copy-number ratio, plus `noise`; it counts by `weight`."""

    noise: Array
    response: Array
    weight: Array


def _trend(values: Array, by_level: Array) -> Array:
    """The mean of `values` over genes of about the same expression level."""
    trend = np.empty_like(values)
    trend[by_level] = uniform_filter1d(values[by_level], len(values) // 8 + 1)
    return trend


def moderate(mean_square: Array, n_rows: int, by_level: Array) -> Array:
    """Variances that no gene can make small by luck."""
    typical = np.exp(_trend(np.log(mean_square + np.float32(_LEAST_VARIANCE)), by_level))
    return mean_square + typical * np.float32(_TREND_ROWS / n_rows) + np.float32(_LEAST_VARIANCE)


def dosage_response(
    residuals: Array, track: Array, assumed: Array, variance: Array, by_level: Array, layout: Layout
) -> Array:
    """Each gene's slope on copy number, shrunk towards genes of its level. The average gene's is 1.

    `residuals` are what is left after the `assumed` slopes.
    """
    centred = track - track.mean(axis=0)
    sxx = np.einsum("ij,ij->j", centred, centred)[layout.bin_of_gene] / variance
    sxy = np.einsum("ij,ij->j", centred.take(layout.bin_of_gene, axis=1), residuals) / variance + sxx * assumed
    typical = np.clip((_trend(sxy, by_level) + 2) / (_trend(sxx, by_level) + 2), 0.05, 2)
    response = np.clip((sxy + _RESPONSE_PRIOR * typical) / (sxx + _RESPONSE_PRIOR), 0.02, 2.5)
    return response / response.mean()
