"""From rows x loci to a picture of bounded size."""

from typing import Any

import numpy as np
from matplotlib.image import AxesImage
from scipy import ndimage, sparse

from .._core.kernels import Array, row_blocks
from ._genome_axis import GenomeAxis
from ._tracks import Track

MOST_ROWS, COLUMNS = 1000, 2400
_BLOCK = 2**21  # values


def rasterise(track: Track, axis: GenomeAxis, groups: Array) -> Array:
    """A picture of rows that show `groups` (-1 for none). A pixel is the mean of its rows' strongest loci."""
    columns = axis.shown(track.loci)
    first, last = _loci_of_pixels(axis, axis.codes(track.loci)[columns], axis.place(track.loci)[columns])
    height, rows = min(len(groups), MOST_ROWS), np.flatnonzero(groups >= 0)
    distinct, owner = np.unique(groups[rows], return_inverse=True)
    entries = np.ones(len(rows), np.float32), (rows * height // len(groups), owner)
    members = sparse.csc_array(entries, shape=(height, len(distinct)))
    total, count = np.zeros((2, height, COLUMNS), np.float32)
    for block in row_blocks(len(distinct), max(1, _BLOCK // max(len(columns), COLUMNS))):
        values = track.read(distinct[block], columns)
        high, low = (pick(pick.reduceat(values, first, axis=1), values[:, last]) for pick in (np.fmax, np.fmin))
        pixels = _stronger(high, low)
        touched = np.unique(members[:, block].indices)
        weights = members[:, block][touched]
        total[touched] += weights @ np.nan_to_num(pixels)
        count[touched] += weights @ np.isfinite(pixels).astype(np.float32)
    return np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0)


def _stronger(high: Array, low: Array) -> Array:
    return np.where(high >= -low, high, low)


def _loci_of_pixels(axis: GenomeAxis, codes: Array, positions: Array) -> tuple[Array, Array]:
    """The first and last locus of each pixel column. A locus reaches halfway to its neighbours on its chromosome."""
    low, high = axis.limits
    # Chromosomes end on whole pixels, so that no pixel mixes two.
    borders = np.round((axis.edges - low) / (high - low) * COLUMNS)
    centres = np.interp(positions, axis.edges, borders)
    limits = np.where(np.diff(codes) == 0, (centres[:-1] + centres[1:]) / 2, borders[codes[1:]])
    pixels = np.arange(COLUMNS)
    return np.searchsorted(limits, pixels, "right"), np.searchsorted(limits, pixels + 1, "left")


class FocalImage(AxesImage):
    """An image whose narrow peaks survive on a device with fewer pixels than it has columns."""

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        """Resample, with each peak widened to one pixel of the device, which could otherwise skip or dilute it."""
        data: Any = self.get_array()
        pixels = abs(self.get_window_extent(renderer).width) * magnification
        if unsampled or not 0 < pixels < data.shape[1]:
            return super().make_image(renderer, magnification, unsampled)
        size, values = int(np.ceil(data.shape[1] / pixels)), data.filled(0)
        widened = _stronger(ndimage.maximum_filter1d(values, size), ndimage.minimum_filter1d(values, size))
        self.set_data(np.ma.array(widened, mask=data.mask))
        try:
            return super().make_image(renderer, magnification, unsampled)
        finally:
            self.set_data(data)
