"""Many simple regressions at once, one for each column, with NaN left out."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from .kernels import Array


class Line(NamedTuple):
    """Each column's least-squares slope. All is NaN where there are too few rows, or x does not vary."""

    slope: Array
    error: Array
    r: Array
    freedom: Array

    def pvalues(self, *, above: float | None = None, below: float | None = None) -> Array:
        """One-sided p-values of the slope's lying above, or below, a value."""
        gap = self.slope - above if above is not None else below - self.slope  # type: ignore[operator]
        return stdtr(self.freedom, -gap / np.maximum(self.error, 1e-12))


def regress(y: Array, x: Array, *, intercept: bool = True) -> Line:
    """Regress each column of `y` on `x`, which broadcasts to it."""
    known = np.isfinite(y) & np.isfinite(x)
    n = known.sum(axis=0)
    x, y = (np.where(known, values, 0).astype(np.float32) for values in (x, y))
    with np.errstate(divide="ignore", invalid="ignore"):
        if intercept:
            x, y = ((values - (values.sum(axis=0, dtype=float) / n).astype(np.float32)) * known for values in (x, y))
        sxx, sxy, syy = (np.einsum("ij,ij->j", a, b, dtype=float) for a, b in ((x, x), (x, y), (y, y)))
        freedom = np.where((n > 1 + intercept) & (sxx > 1e-9), n - 1.0 - intercept, np.nan)
        slope = sxy / sxx + 0 * freedom
        return Line(
            slope,
            np.sqrt(np.maximum(syy - slope * sxy, 0) / freedom / sxx),
            sxy / np.sqrt(sxx * syy) + 0 * freedom,
            freedom,
        )
