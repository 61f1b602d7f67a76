"""The model that a fit starts from where no atlas applies."""

import numpy as np

from ..kernels import Array, column_means, nan_median
from ..segment.significance import Null
from .model import Basis, Model
from .noise import LEAST_VARIANCE, PRIOR_ROWS, level_trend

FEWEST_ROWS = 4  # in a smaller cohort, one sample's gain cannot be told from a loss in the others
_CENTRED = 0.35  # by chance, the median of such squares is 0.45 or more


def own_start(genes: Array, logs: Array, is_reference: Array, null: Null, *, are_ratios: bool) -> Model:
    """A start for rows that no atlas fits: the zero of log ratios, or else the references' mean, or else the rows'."""
    has_zero = are_ratios and not _are_centred(logs)
    basis: Basis = "references" if is_reference.any() else "log ratios" if has_zero else "cohort"
    centred = logs if basis == "log ratios" else logs - nan_median(logs - nan_median(logs.T))[:, None]
    mean = np.zeros(len(genes), np.float32)
    if basis != "log ratios":
        mean = column_means(centred[is_reference] if is_reference.any() else centred)
        mean = np.where(np.isnan(mean), column_means(centred), mean)
    squares = column_means((centred - mean) ** 2) + np.float32(LEAST_VARIANCE)
    by_level = np.argsort(mean, kind="stable")
    typical = np.exp(np.log(squares).mean() if are_ratios else level_trend(np.log(squares), by_level))
    variance = ((len(logs) - 1) * squares + PRIOR_ROWS * typical) / (len(logs) - 1 + PRIOR_ROWS)
    patterns = np.zeros((0, len(genes)), np.float32)
    return Model(
        genes,
        mean,
        variance,
        np.ones_like(mean),
        np.zeros_like(mean),
        patterns,
        null.without_places(len(genes)),
        basis,
        are_ratios,
        0,
    )


def _are_centred(ratios: Array) -> bool:
    """Whether the genes' means are nearer to 0 than chance allows: their zero is then only the average row."""
    means, squares = column_means(ratios), column_means(ratios**2)
    return len(ratios) >= FEWEST_ROWS and bool(np.median(len(ratios) * means**2 / (squares + 1e-9)) < _CENTRED)
