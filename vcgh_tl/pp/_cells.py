"""Log2 ratios of cells and spots."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.utils import make_index_unique
from scipy import sparse

from .. import _blocks, _genome, _modelled, _rows, _spots, _state
from .._core.cells import cell_model
from .._core.cells.distinct import Judge
from .._core.cells.features import Features
from .._core.cells.pools import Strata
from .._core.kernels import Array, in_threads, products, row_blocks, serial_blas
from .._core.model import quality, scales
from .._core.segment.evidence import ratio_evidence
from .._expression import Cohort, Ratios
from .._logging import logger
from ._cell_sample import draw_sample, linear

_GROUP_CELLS = 20_000  # read for the user's groups, in all


@dataclass(frozen=True)
class Groups:
    """Each cell's group and patient, the groups' ratios (groups x `var`) and `table`, and where the loci lie."""

    groups: pd.Categorical
    patients: pd.Categorical | None
    ratios: Array
    table: pd.DataFrame
    loci: pd.DataFrame


@serial_blas()
def cell_ratios(
    adata: AnnData, cohort: Cohort, source: _modelled.Source, neutral: list[str] | None, settings: _state.LogRatio
) -> tuple[Ratios, Groups]:
    """Each cell's ratios by locus, and those of its group by gene."""
    is_reference = _rows.reference_mask(adata, settings.reference_key, settings.reference_cat)
    patients, batches = (_labels(adata, option, getattr(settings, option)) for option in ("patient_key", "batch_key"))
    kinds, strata = Strata.of(patients.codes, batches.codes, is_reference)
    sample = draw_sample(source, cohort, kinds, strata, settings.rng)
    pooled, comparison, refined = sample.compare(neutral, settings)
    are_spots = _spots.graph(adata, settings) is not None
    if "spatial" in adata.obsm and not are_spots:
        logger.info("The rows lie on no grid, so they count as cells. For spots, name sections with patient_key=.")
    judge = Judge(sample.held_out, pooled.genes, pooled.unit, pooled.layout, settings.resolution, are_spots)
    owners = kinds.patient[sample.sum_strata]
    model, found = cell_model.fit(
        sample.loci,
        sample.pool,
        sample.summed,
        sample.pools,
        owners,
        pooled,
        sample.locus_edges,
        sample.shares_of,
        judge,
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
    if settings.groupby is not None:
        codes, table = _given_groups(adata, settings.groupby, is_reference, patients)
        _blocks.check_size((len(table), 10 * adata.n_vars), "The groups' ratios", "Use a groupby= with fewer groups.")
        read = _rows.some_of_each(cohort.order[callable_[cohort.order]], codes, max(20, _GROUP_CELLS // len(table)))
        shares = sample.shares_of(codes[read], linear(_blocks.take_rows(cohort.matrix, read), cohort.scale))
        ratios = pooled.ratios_of(shares, sample.pools.assign(scores[read], strata[read]), codes[read])
    else:
        sizes = np.bincount(codes[callable_ & ~is_reference], minlength=len(found.kind))
        order = np.lexsort((-sizes, found.patient, found.kind))
        found, codes = cell_model.Groups(*(each[order] for each in found)), np.argsort(order)[codes]
        table, ratios = _found_groups(found, patients.categories, comparison.model.basis == "cohort"), found.ratios
        if (references := is_reference[sample.rows] - 1).max() == 0:
            codes[is_reference], table = len(table), _with_group(table, "reference")
            ratios = np.vstack([ratios, pooled.ratios_of(sample.shares_of(references), sample.summed, references)])
    codes[~callable_], table = len(table), _with_group(table, "not callable")
    used, codes = np.unique(codes, return_inverse=True)
    ratios = np.pad(ratios, ((0, len(table) - len(ratios)), (0, 0)), constant_values=np.nan)[used]
    table = table.set_axis(make_index_unique(table.index)).iloc[used].astype({"kind": "category"})
    logger.info(f"Pooled the cells into {len(ratios)} groups, and the genes into {values.shape[1]} loci.")
    loci = _genome.span(sample.order.table, sample.locus_edges[:-1], sample.locus_edges[1:])
    # A cell shows as much as its group does.
    precisions = ratio_evidence(ratios, None, pooled.genes, pooled.layout).precisions
    findings = quality.judge(precisions, np.full(len(ratios), np.inf), comparison.model.null, pooled.layout)
    findings = np.where(callable_, findings[codes], quality.EMPTY)
    return (
        Ratios(values, comparison.spread_genes(adata.n_vars), quality.Traits.of(findings), comparison.model, refined),
        Groups(
            pd.Categorical.from_codes(codes, table.index),
            None if settings.patient_key is None else patients,
            sample.order.spread(ratios, adata.n_vars),
            table,
            pd.DataFrame(loci, [f"locus_{i}" for i in range(values.shape[1])]),
        ),
    )


def _labels(adata: AnnData, option: str, column: str | None) -> pd.Categorical:
    """The cells' patients or batches, in order of their names. Without a column, all have the one named ""."""
    if column is None:
        return pd.Categorical.from_codes(np.zeros(adata.n_obs, int), [""])
    labels = _rows.as_labels(_rows.obs_column(adata, option, column))
    if labels.isna().any():
        labels = labels.set_categories(labels.categories.union([unknown := f"(no {column})"])).fillna(unknown)
    return labels.reorder_categories(sorted(labels.categories))


def _found_groups(found: cell_model.Groups, patients: pd.Index, is_relative: bool) -> pd.DataFrame:
    """The table of the groups, which are in the order to number them in."""
    table = pd.DataFrame(
        {
            "kind": np.array(cell_model.KINDS, object)[found.kind],
            "patient": np.r_[patients.to_numpy(object), [""]][found.patient],
            "support": found.support.astype(float),
        }
    )
    # Without an atlas, the flat group is only the most usual one. It is a clone too, unless it spans patients.
    if is_relative and len(patients) == 1:
        table["kind"], table["patient"] = table["kind"].replace("normal", "clone"), patients[0]
    words = table["kind"].replace("normal", "average" if is_relative else "normal")
    numbers = (table.groupby(["patient", "kind"]).cumcount() + 1).astype(str).where(table["kind"] == "clone", "")
    return table.set_axis(
        [" ".join(filter(None, parts)) for parts in zip(table["patient"], words, numbers, strict=True)]
    )


def _given_groups(
    adata: AnnData, groupby: str, is_reference: Array, patients: pd.Categorical
) -> tuple[Array, pd.DataFrame]:
    """Each cell's group, and their table. A group with cells of several patients is divided."""
    labels = _rows.group_labels(adata, groupby, is_reference, pool_unlabelled=True)
    pairs, codes = np.unique(
        np.c_[labels.codes, np.where(is_reference, -1, patients.codes)], axis=0, return_inverse=True
    )
    names, patient = labels.categories[pairs[:, 0]], np.r_[patients.categories.to_numpy(object), [""]][pairs[:, 1]]
    names = np.where(names.duplicated(keep=False), patient + " " + names.to_numpy(object), names)
    return codes, pd.DataFrame({"kind": "given", "patient": patient, "support": np.nan}, names)


def _with_group(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return pd.concat([table, pd.DataFrame({"kind": name, "patient": "", "support": np.nan}, [name])])


def _read(features: Features, axes: Array, scale: scales.Scale, block: sparse.csr_array) -> list[Array]:
    loci, typing, detected = features(linear(block, scale))
    return [loci, products(typing, axes), detected]
