"""Log2 ratios of cells and spots."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .. import _blocks, _genome, _modelled, _rows, _state
from .._core.cells import cell_model
from .._core.cells.features import Features, mean_shares
from .._core.cells.pools import Pools, principal_axes, without_batch_effects
from .._core.kernels import Array, in_threads, products, row_blocks, serial_blas
from .._core.layout import Layout, split_runs
from .._core.model import quality, scales
from .._core.segment.evidence import ratio_evidence
from .._expression import Cohort, Ratios
from .._logging import logger

_FIT_CELLS = (2500, 10_000)  # a quarter of the cells, within these limits
NOT_CALLABLE = "not callable"
_GROUP_CELLS = 20_000  # read for the user's groups, in all
_LOCI = 200
_LOCUS_GENES = 10  # at least
_EXPRESSED = 0.05  # units
_CAP = 10  # times a gene's usual level


@dataclass(frozen=True)
class Groups:
    """Each cell's group, the groups' ratios (groups x `var`), and where the cells' own loci lie."""

    groups: pd.Categorical
    ratios: Array
    loci: pd.DataFrame


@serial_blas()
def cell_ratios(
    adata: AnnData, cohort: Cohort, source: _modelled.Source, neutral: list[str] | None, settings: _state.LogRatio
) -> tuple[Ratios, Groups]:
    """Each cell's ratios by locus, and those of its group by gene."""
    is_reference = _rows.reference_mask(adata, settings.reference_key, settings.reference_cat)
    strata = _strata(adata, settings.batch_key, is_reference)
    sample = _Sample(source, cohort, is_reference, strata, np.random.default_rng(settings.rng))
    pooled, comparison, refined = sample.compare(neutral, settings)
    references = is_reference[sample.rows]
    model, ratios = cell_model.fit(
        sample.loci, sample.pool, sample.pools, references, pooled, sample.locus_edges, sample.shares_of
    )

    values, scores = (np.empty((adata.n_obs, n), np.float32) for n in (sample.loci.shape[1], len(sample.axes)))
    detected, codes = np.empty(adata.n_obs, np.int32), np.empty(adata.n_obs, np.int32)
    reader = partial(_read, sample.features, sample.axes, cohort.scale)
    _blocks.map_rows(reader, cohort.matrix, [values, scores, detected], dense=False, label="Cells")

    def place(cells: slice) -> None:
        values[cells], codes[cells] = model.apply(values[cells], scores[cells], strata[cells])

    in_threads(place, row_blocks(adata.n_obs, _blocks.SPARSE_BLOCK))
    callable_ = detected >= sample.fewest_genes
    values[~callable_] = 0
    names = [f"group {i + 1}" for i in range(len(ratios))]
    if settings.groupby is not None:
        groups = _rows.group_labels(adata, settings.groupby, is_reference, pool_unlabelled=True)
        codes, names = groups.codes.astype(np.int32), list(groups.categories)
        _blocks.check_size((len(names), 10 * adata.n_vars), "The groups' ratios", "Use a groupby= with fewer groups.")
        read = _rows.some_of_each(cohort.order[callable_[cohort.order]], codes, max(20, _GROUP_CELLS // len(names)))
        shares = sample.shares_of(codes[read], _linear(_blocks.take_rows(cohort.matrix, read), cohort.scale))
        ratios = pooled.ratios_of(shares, sample.pools.assign(scores[read], strata[read]), codes[read])
    elif references.any():
        codes[is_reference], names = len(names), [*names, "reference"]
        ratios = np.vstack([ratios, pooled.ratios_of(sample.shares_of(references - 1), sample.pool, references - 1)])
    codes[~callable_] = len(names)
    ratios = np.pad(ratios, ((0, len(names) + 1 - len(ratios)), (0, 0)), constant_values=np.nan)[np.unique(codes)]
    logger.info(f"Pooled the cells into {len(ratios)} groups, and the genes into {values.shape[1]} loci.")
    loci = _genome.span(sample.order.table, sample.locus_edges[:-1], sample.locus_edges[1:])
    groups = pd.Categorical.from_codes(codes, [*names, NOT_CALLABLE]).remove_unused_categories()
    # A cell shows as much as its group does.
    precisions = ratio_evidence(ratios, None, pooled.genes, pooled.layout).precisions
    findings = quality.judge(precisions, np.full(len(ratios), np.inf), comparison.model.null, pooled.layout)
    findings = np.where(callable_, findings[groups.codes], quality.EMPTY)
    return (
        Ratios(values, comparison.spread_genes(adata.n_vars), quality.Traits.of(findings), comparison.model, refined),
        Groups(
            groups,
            sample.order.spread(ratios, adata.n_vars),
            pd.DataFrame(loci, [f"locus_{i}" for i in range(values.shape[1])]),
        ),
    )


def _strata(adata: AnnData, batch_key: str | None, is_reference: Array) -> Array:
    """Twice each cell's batch, plus 1 for references. Cells of different strata are never pooled."""
    if batch_key is None:
        return is_reference.astype(np.int32)
    labels = _rows.as_labels(_rows.obs_column(adata, "batch_key", batch_key))
    return 2 * (labels.reorder_categories(sorted(labels.categories)).codes.astype(np.int32) + 1) + is_reference


def _locus_edges(layout: Layout) -> Array:
    """The first gene of each locus. Loci stop at centromeres, unless an arm is too small to be one."""
    sizes = np.diff(layout.arm_edges)
    centromeres = layout.arm_edges[1:-1][np.minimum(sizes[1:], sizes[:-1]) >= _LOCUS_GENES]
    return split_runs(np.union1d(layout.chromosome_edges, centromeres), max(_LOCUS_GENES, layout.n_genes / _LOCI))


def _linear(block: Any, scale: scales.Scale) -> sparse.csr_array:
    block = _blocks.as_sparse(block)
    block.data = scales.to_linear(block.data, scale)
    return block


def _read(features: Features, axes: Array, scale: scales.Scale, block: sparse.csr_array) -> list[Array]:
    loci, typing, detected = features(_linear(block, scale))
    return [loci, products(typing, axes), detected]


class _Sample:
    """The cells that the fit sees: which genes they express, and how they fall into pools.

    Levels are in `unit`s, the mean share of the genes that a typical cell detects, so counts and TPM are treated alike.
    """

    def __init__(
        self,
        source: _modelled.Source,
        cohort: Cohort,
        is_reference: Array,
        strata: Array,
        rng: np.random.Generator,
    ) -> None:
        self.source, self.cohort = replace(source, scale="linear"), cohort
        self.rows = _rows.fit_rows(cohort.order, is_reference, int(np.clip(len(strata) // 4, *_FIT_CELLS)))
        self.cells = _linear(_blocks.take_rows(cohort.matrix, self.rows), cohort.scale)
        detected = _blocks.count_detected(self.cells)
        # Weighted by itself, so that a majority of empty droplets does not set the standard.
        typical = float(np.quantile(detected, 0.5, weights=detected + 1e-9, method="inverted_cdf"))
        self.fewest_genes, self.unit = max(10, min(200, typical / 5)), 1 / max(typical, 1)
        usable = detected >= self.fewest_genes
        if usable.sum() < (2 if cohort.profile is None else 1):
            raise ValueError(
                f"Only {usable.sum()} cells detect {self.fewest_genes:.0f} genes or more: too few to compare."
            )
        if is_reference.any() and not is_reference[self.rows[usable]].any():
            raise ValueError(f"No reference cell detects {self.fewest_genes:.0f} genes or more.")
        if not usable.all():
            self.rows, self.cells = self.rows[usable], self.cells[usable]

        self.usual = mean_shares(self.cells, np.zeros(len(self.rows), int))[0]
        self.cap = _CAP * (self.usual + self.unit)
        self._use_genes(
            source.order.keep(source.order.pool(self.usual[None], highest=True)[0] >= _EXPRESSED * self.unit)
        )
        self.typing = self.features
        typing = self.typing(self.cells)[1]
        self.axes = principal_axes(typing, rng)
        scores, strata = products(typing, self.axes), strata[self.rows]
        pools = Pools.fit(scores, strata, rng)
        used, self.pool = np.unique(pools.assign(scores, strata), return_inverse=True)
        self.pools = Pools(pools.centres[used], pools.strata[used])

    def _use_genes(self, order: _genome.GeneOrder) -> None:
        self.order, self.locus_edges = order, _locus_edges(order.layout)
        self.features = Features.of(self.usual, self.unit, order.columns, order.edges, self.locus_edges)

    def shares_of(self, labels: Array, cells: sparse.csr_array | None = None) -> Array:
        """Labels x genes: the mean shares of these cells, or of others."""
        return self.order.pool(mean_shares(self.cells if cells is None else cells, labels, self.cap))

    def compare(
        self, neutral: list[str] | None, settings: _state.LogRatio
    ) -> tuple[cell_model.PooledGenes, _modelled.Comparison, bool]:
        """Compare the pools with the model, as if they were samples of tissue."""
        sizes, is_reference = np.bincount(self.pool), self.pools.strata % 2 == 1
        block = without_batch_effects(mean_shares(self.cells, self.pool, self.cap), sizes, self.pools.strata, self.unit)
        names = [f"a pool of {size} cells" for size in sizes]
        if self.cohort.profile is not None:
            block = np.vstack([block, scales.to_linear(self.cohort.profile, self.cohort.scale)])
            is_reference, names = np.r_[is_reference, True], [*names, "reference="]
        comparison, seen = _modelled.compare(
            self.source, block, is_reference, settings.model, adapt=settings.adapts, neutral=neutral
        )
        _modelled.warn_of_references(seen, is_reference, names, comparison.order)
        self._use_genes(comparison.order)
        self.features = replace(
            self.features, place=self.typing.place, weight=np.maximum(self.features.weight, self.typing.weight)
        )
        self.loci = self.features(self.cells)[0]
        ratios, genes = np.nan_to_num(seen.ratios[: len(sizes)]), comparison.predictor.genes
        pooled = cell_model.PooledGenes(self.shares_of(self.pool), ratios, self.unit, genes, self.order.layout)
        return pooled, comparison, seen.refined
