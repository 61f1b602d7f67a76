"""Log2 ratios of tissue samples: plain, as in the papers, or corrected."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import _blocks, _genome
from .._core.kernels import Array, nan_median
from .._core.model import correction, scales
from .._core.model.gene_model import GeneModel

FIT_ROWS = 96
_FEWEST_GENES = 20
_FEWEST_FOR_COHORT = 8  # rows of log ratios; fewer cannot say where neutral is better than 0 does


@dataclass(frozen=True)
class Cohort:
    """A matrix, and the rows of it that fits look at."""

    matrix: Any
    order: Array  # all rows, as fits prefer them
    rows: Array
    sample: Any
    is_reference: Array  # of the sample's rows
    profile: Array | None
    scale: scales.Scale
    floor: float | None


@dataclass(frozen=True)
class Ratios:
    """Rows x `var`, with what a scan needs to know about each column and row."""

    values: Array
    genes: GeneModel
    callable: Array
    inflation: float = 1.0  # see `Correction`


def _logs(cohort: Cohort, *, always_pad: bool) -> tuple[scales.LogTransform, Array, Array]:
    """The transform, the sample's log2 values with an outside profile as a last row, and which are references."""
    values, is_reference = _blocks.as_dense(cohort.sample), cohort.is_reference
    transform = scales.LogTransform.fit(values, cohort.scale, cohort.floor, always_pad=always_pad)
    if cohort.profile is not None:
        values, is_reference = np.vstack([values, cohort.profile]), np.r_[is_reference, True]
    return transform, transform(values), is_reference


def _check_comparable(usable: Array, is_reference: Array, scale: scales.Scale) -> None:
    if is_reference.any() and not (usable & is_reference).any():
        raise ValueError("Every reference is empty or failed: most of its genes are missing or have one value.")
    if usable.sum() < (1 if scale == "log_ratio" else 2):
        raise ValueError(
            f"There {'is one usable sample' if usable.any() else 'is no usable sample'} and nothing to compare it "
            "with. Add normal samples, pass a profile as reference=, or pass log2 ratios with scale='log_ratio'."
        )


def plain_ratios(cohort: Cohort) -> Ratios:
    """Each array less its median, less the references' mean or else the cohort's median."""
    transform, logs, is_reference = _logs(cohort, always_pad=False)
    is_ratio = cohort.scale == "log_ratio"
    present = np.ones(logs.shape[1], bool) if is_ratio else scales.expressed(nan_median(logs[:16].T))
    usable = _centre(logs, transform, present)
    _check_comparable(usable, is_reference, cohort.scale)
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


def corrected_ratios(
    cohort: Cohort, var: pd.DataFrame, chosen: Array, genome: str, neutral: list[str] | None
) -> Ratios:
    """Ratios of the expressed genes among the `chosen`, without what is not copy number."""
    transform, logs, is_reference = _logs(cohort, always_pad=True)
    is_ratio = cohort.scale == "log_ratio"
    if is_ratio and not is_reference.any() and len(logs) < _FEWEST_FOR_COHORT:
        logs, is_reference = np.vstack([logs, np.zeros_like(logs[0])]), np.r_[is_reference, True]
    level = _level(logs)
    usable = scales.usable_rows(logs[:, np.isfinite(level) if is_ratio else scales.expressed(level)], is_ratio)
    _check_comparable(usable, is_reference, cohort.scale)
    if not usable.all():
        logs, is_reference = logs[usable], is_reference[usable]
        level = _level(logs)
    measured = np.count_nonzero(np.isfinite(logs), axis=0) >= max(2, len(logs) // 4)
    order = expressed_genes(var, chosen & measured & (is_ratio or scales.expressed(level)))
    gene_level = order.pool(level[None])[0]
    # The level of a ratio is no property of its gene: it holds the very change that is looked for.
    context = gene_context(order, genome, neutral, None if is_ratio else gene_level)
    model, fitted = correction.fit(_deviations(logs, level, order), gene_level, is_reference, context)

    n_rows, n_vars = cohort.matrix.shape
    values, callable_ = np.empty((n_rows, n_vars), np.float32), np.zeros(n_rows, bool)
    if len(cohort.rows) < n_rows:
        function = partial(_corrected_block, transform, level, order, model)
        _blocks.map_rows(function, cohort.matrix, [values, callable_], dense=True, label="Ratios")
    in_fit = cohort.rows[usable[: len(cohort.rows)]]
    values[cohort.rows], callable_[cohort.rows] = np.nan, False
    values[in_fit], callable_[in_fit] = order.spread(fitted[: len(in_fit)], n_vars), True
    return Ratios(values, spread_model(model.genes, order, n_vars), callable_, model.inflation)


def _level(logs: Array) -> Array:
    """Each gene's median, whatever the depth of the rows."""
    depths = np.nan_to_num(nan_median(logs))[:, None]
    return nan_median((logs - depths).T)


def _deviations(logs: Array, level: Array, order: _genome.GeneOrder) -> Array:
    """Rows x genes less each gene's level, and roughly centred."""
    values = order.pool(logs - level)
    values -= np.nan_to_num(nan_median(values[:, :: len(order.table) // 2000 + 1]))[:, None]
    return values


def expressed_genes(var: pd.DataFrame, kept: Array) -> _genome.GeneOrder:
    """The order of the genes that a correction will use."""
    if kept.sum() < _FEWEST_GENES:
        raise ValueError(
            f"Only {kept.sum()} genes are expressed and lie on the chosen chromosomes. The correction needs at least "
            f"{_FEWEST_GENES}, and good calls need thousands."
        )
    return _genome.GeneOrder.of(var, kept)


def gene_context(
    order: _genome.GeneOrder, genome: str, neutral: list[str] | None, level: Array | None
) -> correction.Context:
    """What the genome's tables know about the genes."""
    first_genes = order.table["Chromosome"].iloc[order.layout.bin_edges[:-1]]
    neutral_bins = np.flatnonzero(first_genes.isin(neutral)) if neutral else np.arange(order.layout.n_bins)
    if not len(neutral_bins):
        raise ValueError(f"neutral_chromosomes={neutral} has no expressed gene on the chromosomes that are scanned.")
    covariates, independence = _genome.bias_covariates(order, genome), _genome.independence(order, genome)
    if level is not None:
        covariates = np.vstack([covariates, level])
    return correction.Context(order.layout, covariates, independence, neutral_bins)


def spread_model(genes: GeneModel, order: _genome.GeneOrder, n_vars: int) -> GeneModel:
    """The model of each column of `var`."""
    return GeneModel(*order.spread(np.stack([genes.noise, genes.response, genes.weight]), n_vars))


def _corrected_block(
    transform: scales.LogTransform, level: Array, order: _genome.GeneOrder, model: correction.Correction, block: Array
) -> list[Array]:
    logs = transform(block)
    usable = scales.usable_rows(logs.take(order.columns[::4], axis=1), transform.scale == "log_ratio")
    ratios = model.apply(_deviations(logs, level, order))
    ratios[~usable] = np.nan
    return [order.spread(ratios, block.shape[1]), usable]
