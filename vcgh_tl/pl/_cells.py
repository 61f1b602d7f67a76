"""A picture of each cell's own values."""

import numpy as np
import pandas as pd

from .. import _state
from .._core.kernels import Array, row_blocks
from ._genome_axis import GenomeAxis
from ._raster import MOST_ROWS, rasterise
from ._tracks import Track, mean_weights

_SPREAD = 1.0  # loci; enough to halve the noise, and less than a small arm
_BLOCK = 8192  # cells


def cell_picture(results: _state.Results, kind: str, axis: GenomeAxis, rows: Array) -> Array:
    """Pixels for `rows` (-1 for none): their smoothed ratios, or the larger of their two LODs."""
    loci, height = results.loci, min(len(rows), MOST_ROWS)
    shown = np.flatnonzero(rows >= 0)
    bands = shown * height // len(rows)
    # Cells are averaged while they are loci, which are ten times fewer than pixels.
    weights = mean_weights(bands, rows[shown], (height, results.adata.n_obs)).tocsc()
    means = np.zeros((height, len(loci)), np.float32)
    for block in row_blocks(results.adata.n_obs, _BLOCK):
        means += weights[:, block] @ _values(results, kind, block)
    if kind == "ratio":
        means = means @ _smoother(loci)
    track = Track(loci, lambda chosen, columns: means[np.ix_(chosen, columns)])
    return rasterise(track, axis, np.where(np.bincount(bands, minlength=height), np.arange(height), -1))


def _values(results: _state.Results, kind: str, cells: slice) -> Array:
    if kind == "ratio":
        return results.cell_ratio[cells]
    gain, loss = results.lod_gain[cells], results.lod_loss[cells]
    return np.where(gain >= loss, gain, -loss)


def _smoother(loci: pd.DataFrame) -> Array:
    """Loci x loci: a Gaussian window in each column, cut at the ends of its chromosome."""
    places, chromosomes = np.arange(len(loci)), pd.factorize(loci["Chromosome"])[0]
    distances = np.abs(places[:, None] - places) / _SPREAD
    weights = np.exp(-(distances**2) / 2) * ((chromosomes[:, None] == chromosomes) & (distances <= 3))
    return (weights / weights.sum(axis=0)).astype(np.float32)
