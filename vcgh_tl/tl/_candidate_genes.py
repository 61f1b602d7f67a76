"""The genes that may drive a common region."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._core.calls import candidates
from .._core.kernels import Array
from .._core.multiple import qvalues
from .._state import cohort_groups
from .._tracks import group_values
from ._scan_input import scanned_ratios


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
        Options of :func:`common_regions`. It runs if needed.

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
    return _state.run(_state.CANDIDATE_GENES, adata, {"method": method, **options}, key=key, copy=copy)


@_state.computes(_state.CANDIDATE_GENES)
def _compute(results: _state.Run, settings: _state.CandidateGenes) -> None:
    results.ensure(_state.COMMON_REGIONS)
    groups, genes, regions = cohort_groups(results), results.genes, results.common_regions
    ratios, carriers, centres = scanned_ratios(results, groups), results.carriers, _genome.midpoints(genes)
    rows, numbers, values = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros((0, len(candidates.COLUMNS)))]
    for number, region in enumerate(regions.itertuples()):
        inside = (
            (genes["Chromosome"] == region.Chromosome) & (centres >= region.wide_start) & (centres <= region.wide_end)
        )
        inside = np.flatnonzero(inside)
        carrying = results.groups.index[groups].isin(carriers.loc[carriers["region"] == number, "group"])
        distance = np.maximum(np.maximum(region.Start - centres[inside], centres[inside] - region.End), 0)
        dosage = group_values(results, "log2", groups, inside)
        values.append(
            candidates.evidence(ratios[:, inside], dosage, carrying, 1 if region.state == "gain" else -1, distance)
        )
        rows.append(inside)
        numbers.append(np.full(len(inside), number))
    results.candidates = _table(
        results, np.concatenate(numbers), np.concatenate(rows), np.concatenate(values), settings.method
    )


def _table(results: _state.Results, region: Array, rows: Array, values: Array, method: str) -> pd.DataFrame:
    genes = results.genes.iloc[rows]
    limits = {name: genes[name].array for name in ("Chromosome", "Start", "End")}
    table = pd.DataFrame(
        {
            "region": region,
            "state": results.common_regions["state"].array[region],
            "gene": pd.Categorical(genes.index),
            "symbol": pd.Categorical(_genome.symbols(genes, results.genome)),
            **limits,
            "cytoband": pd.Categorical(_genome.band_labels(results.genome, *limits.values())),
            **dict(zip(candidates.COLUMNS, values.T, strict=True)),
        }
    )
    table = table.assign(qvalue=qvalues(table["pvalue"].to_numpy(), method=method)).astype({"distance": np.int64})
    table = table.sort_values(["region", "score"], ascending=[True, False], ignore_index=True)
    table.insert(2, "rank", table.groupby("region").cumcount() + 1)
    return table
