"""The genes that may drive a common region."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import ndtri

from .. import _genome, _slots
from .._core.kernels import Array
from .._core.multiple import qvalues
from .._core.regression import regress
from ..get._groups import check_cohort, cohort_groups
from ..get._tracks import group_values
from ._common_regions import common_regions
from ._earlier import ensure
from ._scan_input import scanned_ratios

_COLUMNS = ["log2_change", "dosage_slope", "dosage_r", "distance", "score", "pvalue"]


def candidate_genes(
    adata: AnnData, *, method: str = "fdr_bh", key: str = "vcgh", copy: bool = False, **options: Any
) -> AnnData | None:
    """Rank the expressed genes within the wider limits of each common region.

    A gene's p-value is the larger of two: that it changes in the carriers, in the region's direction, and that it rises
    with the region's copy number across samples. Its score is that p-value's z-score, lowered by up to half with its
    distance from the minimal region. Passengers follow copy number too, so this narrows a search and proves nothing.

    Parameters
    ----------
    adata
        Expression data.
    method
        The correction for multiple testing, passed to `statsmodels.stats.multitest.multipletests`.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`common_regions`. It runs if it has not, or if any is given.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the results with :func:`~vcgh_tl.get.candidate_genes`.

        `uns["vcgh"]["candidates"]`
            A row for each region and gene.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.candidate_genes(adata)
    >>> best = vc.get.candidate_genes(adata).query("rank <= 3")
    """
    with _slots.editing(adata, key, copy) as results:
        ensure(results, common_regions, options)
        check_cohort(results, "common_regions")
        groups, genes, regions = cohort_groups(results), results["genes"], results["common_regions"]
        ratios, carriers, centres = scanned_ratios(results, groups), results["carriers"], _genome.midpoints(genes)
        rows, numbers, values = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros((0, len(_COLUMNS)))]
        for number, region in enumerate(regions.itertuples()):
            inside = (
                (genes["Chromosome"] == region.Chromosome)
                & (centres >= region.wide_start)
                & (centres <= region.wide_end)
            )
            inside = np.flatnonzero(inside)
            carrying = results["groups"].index[groups].isin(carriers.loc[carriers["region"] == number, "group"])
            distance = np.maximum(np.maximum(region.Start - centres[inside], centres[inside] - region.End), 0)
            dosage = group_values(results, "log2", groups, inside)
            values.append(_evidence(ratios[:, inside], dosage, carrying, 1 if region.state == "gain" else -1, distance))
            rows.append(inside)
            numbers.append(np.full(len(inside), number))
        table = _table(results, np.concatenate(numbers), np.concatenate(rows), np.concatenate(values), method)
        results.store("candidate_genes", {"method": method}, candidates=table)
    return results.adata if copy else None


def _evidence(ratios: Array, dosage: Array, carrying: Array, sign: int, distance: Array) -> Array:
    """Genes x `_COLUMNS`."""
    # Where every sample is a carrier, the neutral level is what they are compared with.
    has_others = not carrying.all()
    change = regress(ratios, sign * carrying[:, None].astype(float), intercept=has_others)
    response = regress(ratios, dosage, intercept=has_others)
    pvalue = np.maximum(change.pvalues(above=0), response.pvalues(above=0))
    z = -ndtri(np.clip(pvalue, 1e-300, 1 - 1e-16))
    score = z - np.abs(z) * 0.5 * distance / max(distance.max(initial=0), 1)
    return np.stack([sign * change.slope, response.slope, response.r, distance, score, pvalue], axis=1)


def _table(results: _slots.Results, region: Array, rows: Array, values: Array, method: str) -> pd.DataFrame:
    genes = results["genes"].iloc[rows]
    limits = {name: genes[name].array for name in ("Chromosome", "Start", "End")}
    table = pd.DataFrame(
        {
            "region": region,
            "state": results["common_regions"]["state"].array[region],
            "gene": pd.Categorical(genes.index),
            "symbol": pd.Categorical(_genome.symbols(genes, results.genome)),
            **limits,
            "cytoband": pd.Categorical(_genome.band_labels(results.genome, *limits.values())),
            **dict(zip(_COLUMNS, values.T, strict=True)),
        }
    )
    table = table.assign(qvalue=qvalues(table["pvalue"].to_numpy(), method=method)).astype({"distance": np.int64})
    table = table.sort_values(["region", "score"], ascending=[True, False], ignore_index=True)
    table.insert(2, "rank", table.groupby("region").cumcount() + 1)
    return table
