"""A sample's sex, from the genes that only one sex expresses."""

import numpy as np

from ..kernels import Array, column_means

SEXES = ["female", "male"]
FEMALE, MALE, UNKNOWN = 0, 1, -1
_EXPRESSED = 0.04  # of the upper quartile: a tenth of the usual, as normal cells leave it in a tumour that has lost it
_ABOVE_FLOOR = 8  # times the faintest gene: arrays show something of every gene


def sexes(xist: Array, y_genes: Array, faintest: Array) -> Array:
    """From rows x genes of amounts. A row that has both kinds, or neither though both were measured, is unknown."""
    limit = np.maximum(_EXPRESSED, _ABOVE_FLOOR * faintest)
    inactive_x, y = column_means(xist.T), column_means(y_genes.T)
    is_male, is_female = (y >= limit) & ~(inactive_x >= 10 * limit), (y < limit) & ~(inactive_x < limit)
    return np.select([is_male, is_female | ((inactive_x >= limit) & np.isnan(y))], [MALE, FEMALE], UNKNOWN).astype(
        np.int8
    )
