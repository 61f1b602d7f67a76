"""Corrected log2 ratios of tissue samples."""

from functools import partial

import numpy as np
import pandas as pd

from .. import _blocks, _genome
from .._core.kernels import Array, nan_median
from .._core.model import correction, scales
from .._core.model.gene_model import GeneModel
from .._expression import Cohort, Ratios, check_comparable, sample_logs

_FEWEST_GENES = 20
_FEWEST_FOR_COHORT = 8  # rows of log ratios; fewer cannot say where neutral is better than 0 does


def corrected_ratios(
    cohort: Cohort, var: pd.DataFrame, chosen: Array, genome: str, neutral: list[str] | None
) -> Ratios:
    """Ratios of the expressed genes among the `chosen`, without what is not copy number."""
    transform, logs, is_reference = sample_logs(cohort, always_pad=True)
    is_ratio = cohort.scale == "log_ratio"
    if is_ratio and not is_reference.any() and len(logs) < _FEWEST_FOR_COHORT:
        logs, is_reference = np.vstack([logs, np.zeros_like(logs[0])]), np.r_[is_reference, True]
    level = _level(logs)
    usable = scales.usable_rows(logs[:, np.isfinite(level) if is_ratio else scales.expressed(level)], is_ratio)
    check_comparable(usable, is_reference, cohort.scale)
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
