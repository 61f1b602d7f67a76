"""Log2 ratios as the papers take them, with no correction."""

from functools import partial

import numpy as np

from .. import _blocks
from .._core.kernels import Array, nan_median
from .._core.model import scales
from .._core.model.gene_model import GeneModel
from ._cohort import Cohort, Ratios, check_comparable, sample_logs


def plain_ratios(cohort: Cohort) -> Ratios:
    """Each array less its median, less the references' mean or else the cohort's median."""
    transform, logs, is_reference = sample_logs(cohort, always_pad=False)
    is_ratio = cohort.scale == "log_ratio"
    present = np.ones(logs.shape[1], bool) if is_ratio else scales.expressed(nan_median(logs[:16].T))
    usable = _centre(logs, transform, present)
    check_comparable(usable, is_reference, cohort.scale)
    if is_reference.any():
        baseline = _column_means(logs[usable & is_reference])
    else:
        baseline = np.zeros(logs.shape[1], np.float32) if is_ratio else nan_median(logs[usable].T)

    values, callable_ = np.empty(cohort.matrix.shape, np.float32), np.empty(cohort.matrix.shape[0], bool)
    function = partial(_plain_block, transform, present, baseline)
    _blocks.map_rows(function, cohort.matrix, [values, callable_], dense=True, label="Ratios")
    variance = _column_means(np.square(logs[usable][-32:] - baseline))
    variance[np.isnan(variance) & np.isfinite(baseline)] = 0
    variance += np.nanmean(variance) + np.float32(0.01)
    return Ratios(values, GeneModel(np.sqrt(variance), np.ones_like(variance), 1 / variance), callable_)


def _column_means(values: Array) -> Array:
    """Like `np.nanmean`, without its warning for a gene that is missing everywhere."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0, dtype=np.float32)


def _centre(logs: Array, transform: scales.LogTransform, present: Array) -> Array:
    """Subtract each row's median in place, blank the rows that failed, and say which did not."""
    usable = scales.usable_rows(logs[:, ::8][:, present[::8]], transform.scale == "log_ratio")
    # Where zeros needed a pseudocount, the median of all genes may be one of them.
    logs -= nan_median(logs[:, present] if transform.pseudocount else logs)[:, None]
    logs[~usable] = np.nan
    return usable


def _plain_block(transform: scales.LogTransform, present: Array, baseline: Array, block: Array) -> list[Array]:
    logs = transform(block)
    usable = _centre(logs, transform, present)
    logs -= baseline
    return [logs, usable]
