"""Agreement with measured DNA."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _state
from .._options import check_choice
from .._state import group_names, group_rows
from ._regions import intervals

_SIZES = {"1-9": 9, "10-49": 49, "50-199": 199, "200+": np.inf}
_VARIES = 0.1  # log2
_STATES = ("gain", "loss")


def concordance(
    adata: AnnData,
    *,
    by: Literal["sample", "overall", "size", "region"] = "sample",
    as_pyranges: bool = False,
    key: str = "vcgh",
) -> pd.DataFrame | Any:
    """The results of :func:`~vcgh_tl.tl.compare_dna`, for the rows that the object now holds.

    Parameters
    ----------
    adata
        Data that has been compared with DNA.
    by
        The table to return.
    as_pyranges
        Return the regions as a PyRanges.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame or PyRanges
        Sensitivity, specificity and F1 count genes, and are NaN where there is nothing to count.

        `"sample"`
            `sample`, `n_genes`, Pearson's `r`, `dna_sd`, `gain_sensitivity`, `gain_specificity`, `gain_f1` and the same
            for `loss`; the sample whose DNA is its `best_match`, `best_match_r`, and whether that is likely a `swap`.
        `"overall"`
            One row of the same figures over all samples. `r` is the median over those whose DNA varies (s.d. over 0.1).
        `"size"`
            `state`, `size` (genes), `n_events` of DNA, `sensitivity` for those, `precision` and `specificity` for the
            calls of that size, and their `f1`.
        `"region"`
            Each run of gain or loss of either `source`, its `n_genes` and `n_shared`, and whether it is `seen_by`
            `"both"` (half of it is shared), by `"expression"` only or by `"dna"` only.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.compare_dna(adata, dna="dna")
    >>> missed = vc.get.concordance(adata, by="region").query("seen_by == 'dna'")
    """
    check_choice("by", by, ["sample", "overall", "size", "region"])
    if as_pyranges and by != "region":
        raise ValueError("Only by='region' has intervals for as_pyranges=True.")
    results = _state.Results(adata, key)
    samples, regions = (_present(results, table) for table in (results.concordance, results.concordance_regions))
    if by == "region":
        seen_by = regions["source"].astype(str).where(2 * regions["n_shared"] < regions["n_genes"], "both")
        return intervals(regions.assign(seen_by=pd.Categorical(seen_by, ["both", "expression", "dna"])), as_pyranges)
    if by == "size":
        return _by_size(regions, samples)
    if by == "overall":
        r = samples.loc[samples["dna_sd"] > _VARIES, "r"].fillna(0).median()
        totals = samples.select_dtypes("integer").sum().to_frame().T
        return pd.DataFrame({"n_samples": len(samples), "r": r, **_figures(totals), "n_swaps": samples["swap"].sum()})
    match = np.r_[group_names(results), [None]][results.groups.index.get_indexer(samples["best_match"])]
    table = samples[["sample", "n_genes", "r", "dna_sd"]].assign(**_figures(samples), best_match=match)
    return table.join(samples[["best_match_r", "swap"]])


def _present(results: _state.Results, table: pd.DataFrame) -> pd.DataFrame:
    groups = results.groups.index.get_indexer(table["group"])
    table = table.rename(columns={"group": "sample"}).assign(sample=group_names(results)[groups])
    return table[np.isin(groups, group_rows(results))].reset_index(drop=True)


def _figures(counts: pd.DataFrame) -> dict[str, pd.Series]:
    figures = {}
    for state in _STATES:
        both, called, altered = (counts[f"{state}_{name}"] for name in ("both", "expression", "dna"))
        figures[f"{state}_sensitivity"] = both / altered
        figures[f"{state}_specificity"] = 1 - (called - both) / (counts["n_genes"] - altered)
        figures[f"{state}_f1"] = 2 * both / (called + altered)
    return figures


def _by_size(regions: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    regions = regions.assign(size=pd.cut(regions["n_genes"], [0, *_SIZES.values()], labels=list(_SIZES)), n_events=1)
    dna, calls = (
        regions[regions["source"] == source]
        .groupby(["state", "size"], observed=False)[["n_events", "n_genes", "n_shared"]]
        .sum()
        for source in ("dna", "expression")
    )
    unaltered = np.repeat([(samples["n_genes"] - samples[f"{state}_dna"]).sum() for state in _STATES], len(_SIZES))
    sensitivity, precision = dna["n_shared"] / dna["n_genes"], calls["n_shared"] / calls["n_genes"]
    table = {"n_events": dna["n_events"], "sensitivity": sensitivity, "precision": precision}
    table["specificity"] = 1 - (calls["n_genes"] - calls["n_shared"]) / unaltered
    table["f1"] = (2 * sensitivity * precision / (sensitivity + precision)).mask(
        (sensitivity == 0) | (precision == 0), 0
    )
    return pd.DataFrame(table).reset_index()
