"""Regions of gain and loss."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._core.calls.regions import joined_lengths, level_intervals
from .._core.layout import run_edges
from .._core.multiple import qvalues
from .._core.runs import Runs
from .._core.segment.scan import NOTABLE_LOD
from .._state import group_rows

_CELL_GENES = 40


def call_regions(
    adata: AnnData,
    *,
    fdr: float = 0.05,
    min_log2: float = 0.2,
    min_genes: int | None = None,
    key: str = "vcgh",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Call regions of gain and loss, from a few genes to whole chromosomes.

    A region is an adaptive window or, after a fixed-window scan, a run of loci with a LOD of 3 or more. Its p-value
    comes from its LOD. It allows for co-expression of neighbouring genes and for the window's having been chosen as the
    best of many, and is calibrated on real diploid samples.

    Parameters
    ----------
    adata
        Expression data.
    fdr
        The false discovery rate over all regions of the cohort or, with a model that the rows do not refine, over those
        of each row.
    min_log2
        The smallest log2 ratio to call. One copy gained in 30% of the cells gives 0.2.
    min_genes
        The fewest scanned genes that a gain or loss must span. By default 1 for tissue. For cells it is 40, since a
        cell type that raises a neighbourhood of genes looks just like an amplification.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`~vcgh_tl.tl.lod_scan`, such as `layer` and `rng`. It runs if needed.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the results with :func:`~vcgh_tl.get.regions`.

        `uns["vcgh"]["regions"]`
            The regions of each group.
        `obs["vcgh_fraction_altered"]`
            The share of the scanned genes that lie in a region. NaN for rows that are not callable.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata, reference_key="tissue", reference_cat="normal")
    >>> list(vc.get.regions(adata).columns[:5])
    ['sample', 'Chromosome', 'Start', 'End', 'state']
    """
    return _state.run(
        _state.CALL_REGIONS,
        adata,
        {"fdr": fdr, "min_log2": min_log2, "min_genes": min_genes, **options},
        key=key,
        copy=copy,
    )


@_state.computes(_state.CALL_REGIONS)
def _compute(results: _state.Run, settings: _state.CallRegions) -> None:
    results.ensure(_state.LOD_SCAN)
    segments, genes, groups = results.segments, results.genes, results.groups
    large = (segments["sign"] * segments["log2_ratio"] >= settings.min_log2) & (segments["sign"] != 0)
    candidates = segments[large if results.holds(_state.Results.log2) else segments["lod"] >= NOTABLE_LOD]
    # Every chromosome of every group was searched, whether or not it gave a candidate.
    n_chromosomes, pvalues = genes["Chromosome"].nunique(), candidates["pvalue"]
    if results.rows_stand_alone:
        by_group = pvalues.groupby(candidates["group"], observed=True)
        adjusted = by_group.transform(lambda own: qvalues(own.to_numpy(), n_tests=n_chromosomes))
    else:
        adjusted = qvalues(pvalues.to_numpy(), n_tests=int(groups["callable"].sum()) * n_chromosomes)
    candidates = candidates.assign(qvalue=adjusted)
    called = candidates[candidates["qvalue"] <= settings.fdr]
    windows = Runs(groups.index.get_indexer(called["group"]), called["first"].to_numpy(), called["stop"].to_numpy())
    lengths = joined_lengths(windows, called["sign"].to_numpy(), run_edges(genes["Chromosome"].cat.codes.to_numpy()))
    kept = lengths >= (settings.min_genes or (_CELL_GENES if results.is_cells else 1))
    altered = np.bincount(windows.row[kept], windows.lengths[kept], len(groups)) / len(genes)
    results.regions = _regions(called[kept], genes, results.genome)
    results.fraction_altered = np.where(groups["callable"], altered, np.nan)[group_rows(results)]


def _regions(windows: pd.DataFrame, genes: pd.DataFrame, genome: str) -> pd.DataFrame:
    first, stop = windows["first"].to_numpy(), windows["stop"].to_numpy()
    limits = _genome.span(genes, first, stop)
    low, high = level_intervals(*windows.reindex(columns=["log2_ratio", "margin"]).to_numpy(float).T)
    return pd.DataFrame(
        {
            "group": windows["group"].array,
            **limits,
            "state": pd.Categorical.from_codes((windows["sign"] < 0).to_numpy(int), ["gain", "loss"]),
            **{name: windows[name].to_numpy(float) for name in ("log2_ratio", "lod", "qvalue")},
            "n_genes": stop - first,
            "cytoband": pd.Categorical(_genome.band_labels(genome, *limits.values())),
            "log2_low": low,
            "log2_high": high,
            "first": first,
            "stop": stop,
        }
    )
