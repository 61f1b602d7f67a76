"""The purity of each scanned group."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import _rows, _state
from .._core.calls import purity as purities
from .._core.kernels import Array
from .._tracks import window_runs


class Purities(NamedTuple):
    """Each group's purity, whether the user gave it, and the log2 ratio that one copy makes. NaN where unknown."""

    purity: Array
    is_known: Array
    step: Array


def group_purities(results: _state.Run, given: float | str | None) -> Purities:
    """The `given` purity, a number or a column of `obs`, and where there is none an estimate."""
    is_reference = results.groups["reference"].to_numpy()
    purity, step = np.full((2, len(is_reference)), np.nan)
    if results.holds(_state.Results.infiltration) and results.holds(_state.Results.focal) and not results.is_cells:
        windows = results.segments
        clear = (windows["pvalue"] <= purities.CLEAR) & (windows["log2_ratio"].abs() > purities.LEAST_CALL)
        windows = windows[clear & ~is_reference[window_runs(results, windows).row]]
        runs, level = window_runs(results, windows), windows["log2_ratio"].to_numpy()
        share = runs.lengths / len(results.genes)
        purity = purities.estimate(runs.row, level, share, _of_groups(results, results.infiltration))
        step = purities.copy_steps(runs.row, level, share, len(is_reference))
    known = _column(results, given) if isinstance(given, str) else np.where(is_reference, np.nan, given or np.nan)
    is_known = np.isfinite(known)
    return Purities(np.where(is_known, known, purity), is_known, np.where(is_known, purities.diploid_step(known), step))


def _column(results: _state.Run, name: str) -> Array:
    results.check_groupby(name, "purity")
    column = results.adata.obs[name]
    values = pd.to_numeric(column.astype(object), errors="coerce")
    if (wrong := column.notna() & ~values.between(0, 1)).any():
        raise ValueError(f"obs[{name!r}] must hold shares from 0 to 1, not {column[wrong].iloc[0]}.")
    return _of_groups(results, values.where(values > 0))  # normal tissue's 0 says nothing of the size of a change


def _of_groups(results: _state.Results, values: Any) -> Array:
    return _rows.group_means(np.asarray(values, float)[:, None], _state.group_rows(results), len(results.groups))[:, 0]
