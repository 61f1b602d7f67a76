"""Log2 ratios of cells and spots."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .. import _blocks, _genome, _rows, _state
from .._core.cells import cell_model, clones
from .._core.cells.features import Features, mean_shares
from .._core.cells.pools import Pools, pooled_ratios, principal_axes
from .._core.kernels import Array, in_threads, products, row_blocks, serial_blas
from .._core.layout import Layout, split_runs
from .._core.model import correction, scales
from .._core.model.gene_model import GeneModel
from .._expression import Cohort
from .._logging import logger
from . import _anchors
from ._bulk import expressed_genes, gene_context, spread_model

_FIT_CELLS = (2500, 10_000)  # a quarter of the cells, within these limits
NOT_CALLABLE = "not callable"
_GROUP_CELLS = 20_000  # read for the user's groups, in all
_LOCI = 200
_LOCUS_GENES = 10  # at least
_EXPRESSED = 0.05  # units
_REFERENCE_SHARE = 0.3  # of the pools
_CAP = 10  # times a gene's usual level


@dataclass(frozen=True)
class CellRatios:
    """Cells x loci, and groups x `var` with each cell's group. `anchor` says what showed the neutral level."""

    values: Array
    loci: pd.DataFrame
    callable: Array
    groups: pd.Categorical
    group_ratios: Array
    genes: GeneModel
    inflation: float
    anchor: str


@serial_blas()
def cell_ratios(
    adata: AnnData, cohort: Cohort, chosen: Array, genome: str, neutral: list[str] | None, settings: _state.LogRatio
) -> CellRatios:
    """Each cell's ratios by locus, and those of its group by gene."""
    is_reference = _rows.reference_mask(adata, settings.reference_key, settings.reference_cat)
    strata = _anchors.strata(adata, settings.batch_key, is_reference)
    sample = _Sample(adata.var, genome, cohort, chosen, is_reference, strata, np.random.default_rng(settings.rng))
    pooled, anchor = sample.correct(neutral)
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
    return CellRatios(
        values,
        pd.DataFrame(loci, [f"locus_{i}" for i in range(values.shape[1])]),
        callable_,
        pd.Categorical.from_codes(codes, [*names, NOT_CALLABLE]).remove_unused_categories(),
        sample.order.spread(ratios, adata.n_vars),
        spread_model(pooled.genes, sample.order, adata.n_vars),
        pooled.inflation,
        anchor,
    )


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
        var: pd.DataFrame,
        genome: str,
        cohort: Cohort,
        chosen: Array,
        is_reference: Array,
        strata: Array,
        rng: np.random.Generator,
    ) -> None:
        self.genome, self.cohort = genome, cohort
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

        usual = mean_shares(self.cells, np.zeros(len(self.rows), int))[0]
        self.cap = _CAP * (usual + self.unit)
        self.order = order = expressed_genes(var, chosen & (usual >= _EXPRESSED * self.unit))
        self.locus_edges = _locus_edges(order.layout)
        self.features = Features.of(usual, self.unit, order.columns, order.edges, self.locus_edges)
        self.loci, typing, _ = self.features(self.cells)
        self.axes = principal_axes(typing, rng)
        scores, strata = products(typing, self.axes), strata[self.rows]
        pools = Pools.fit(scores, strata, rng)
        self.lineages = pd.Categorical([None] * len(self.rows))
        if not is_reference.any() and cohort.profile is None:
            self.lineages = _anchors.marked_cells(var, genome, self.cells, self.unit)
            pools = pools.with_rare(scores, strata, self.lineages.codes)
        used, self.pool = np.unique(pools.assign(scores, strata), return_inverse=True)
        self.pools = Pools(pools.centres[used], pools.strata[used])

    def shares_of(self, labels: Array, cells: sparse.csr_array | None = None) -> Array:
        """Labels x genes: the mean shares of these cells, or of others."""
        return self.order.pool(mean_shares(self.cells if cells is None else cells, labels, self.cap))

    def correct(self, neutral: list[str] | None) -> tuple[cell_model.PooledGenes, str]:
        """Run the bulk correction on the pools. Also says what showed their neutral level."""
        shares, sizes, layout = self.shares_of(self.pool), np.bincount(self.pool), self.order.layout
        usual = shares.mean(axis=0)
        logs = _anchors.without_batch_effects(pooled_ratios(shares, usual, sizes, self.unit), sizes, self.pools.strata)
        level = np.log2(usual + np.float32(1e-3 * self.unit))
        # Programs would be the cell types themselves, and the tumour's would take its copy number with it.
        context = replace(gene_context(self.order, self.genome, neutral, level), most_programs=0)

        def against(normal: Array | None, rows: Array = logs) -> cell_model.PooledGenes:
            # Copies give the reference its due in each gene's noise, which is how far cell types differ. Among a
            # tumour's own pools alone that would look small, and the reference would be clipped as an outlier.
            n, n_copies = len(rows), 1 if normal is None else max(1, int(len(rows) * _REFERENCE_SHARE))
            rows = np.vstack([rows, *[rows.mean(axis=0) if normal is None else normal] * n_copies], dtype=np.float32)
            model, ratios = correction.fit(rows, level, (np.arange(len(rows)) >= n) & (normal is not None), context)
            return cell_model.PooledGenes(shares, ratios[:n], self.unit, model.genes, layout, model.inflation)

        def mean_of(kinds: Array, n_cells: Array) -> Array:
            # Each cell type has waves of its own, so their mean is a better reference than the commonest of them.
            mean = np.average(kinds, axis=0, weights=np.minimum(n_cells, 20))
            return pooled_ratios(mean[None], usual, n_cells.sum(keepdims=True), self.unit)[0]

        if self.cohort.profile is not None:
            profile = scales.to_linear(self.cohort.profile, self.cohort.scale)
            outside = self.order.pool(profile[None] / np.nansum(profile))
            return against(pooled_ratios(outside, usual, np.array([np.inf]), self.unit)[0]), "reference"
        if (references := self.pools.strata % 2 == 1).any():
            return against(mean_of(shares, sizes * references)), "reference"
        if self.lineages.categories.empty:
            logger.warning("No reference was given, and no cells have normal markers. Copy number is relative.")
            return against(None), "none"

        counts = np.bincount(self.lineages.codes + 1)[1:]
        marked = self.shares_of(self.lineages.codes)
        rows = np.vstack([pooled_ratios(marked, usual, counts, self.unit), logs])

        def altered_against(trusted: Array) -> Array:
            pooled = against(mean_of(marked, counts * trusted), rows)
            return clones.differing(pooled.tracks(pooled.ratios[: len(marked)]), np.zeros(1), layout)

        normal = _anchors.agreeing(self.lineages.categories, altered_against)
        return against(mean_of(marked, counts * normal)), "markers"
