"""Calls from expression against measured DNA."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _slots
from .._core.calls import concordance
from .._core.kernels import Array
from .._core.regression import regress
from .._core.runs import Runs
from .._logging import logger
from .._options import check_between
from ..get._groups import group_names
from ..get._tracks import group_states, group_values
from ._call_regions import call_regions
from ._dna import dna_of_groups
from ._earlier import ensure

_MATCHED_GENES = 2000


def compare_dna(
    adata: AnnData, *, dna: Any, threshold: float = 0.2, center: bool = True, key: str = "vcgh", copy: bool = False
) -> AnnData | None:
    """Compare the estimates and calls with measured DNA, over the scanned genes.

    Samples are matched by name, and those of the DNA that match none are logged. A gene that the DNA does not cover is
    unknown, and does not count. Runs :func:`call_regions` if it has not run.

    Parameters
    ----------
    adata
        Expression data.
    dna
        Log2 ratios of DNA: segments (from :func:`~vcgh_tl.io.read_seg`, or a like DataFrame or PyRanges), a DataFrame
        of samples x genes or genes x samples, an AnnData, a MuData with one DNA modality, or the name of a layer.
    threshold
        The log2 ratio beyond which DNA counts as gained or lost.
    center
        Move each sample's DNA so that its commonest level is 0, as the estimates' is.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the results with :func:`~vcgh_tl.get.concordance`.

        `uns["vcgh"]["concordance"]`, `uns["vcgh"]["concordance_regions"]`
            Each sample's counts and best match, and the regions of both sources.
        `uns["vcgh"]["unmatched_dna"]`
            The DNA's samples that match no row.

    Raises
    ------
    ValueError
        If no sample matches, or the segments evidently lie on another genome build than the genes.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.compare_dna(adata, dna="dna")
    >>> bool(vc.get.concordance(adata, by="overall").loc[0, "gain_f1"] > 0.8)
    True
    """
    check_between("threshold", threshold, 0)
    with _slots.editing(adata, key, copy) as results:
        ensure(results, call_regions, {})
        groups, values, unmatched = dna_of_groups(results, dna)
        values = concordance.centred(values) if center else values
        genes, known, states = results["genes"], np.isfinite(values), group_states(results, groups)
        labels = pd.Categorical.from_codes(groups, results["groups"].index)
        table = pd.DataFrame({"group": labels, "n_genes": known.sum(axis=1), "dna_sd": np.nanstd(values, axis=1)})
        regions = []
        for state, sign in (("gain", 1), ("loss", -1)):
            called, altered = states == sign, sign * values > threshold
            table[f"{state}_both"] = (called & altered).sum(axis=1)
            table[f"{state}_expression"], table[f"{state}_dna"] = (called & known).sum(axis=1), altered.sum(axis=1)
            regions.append(_regions(genes, labels, called, altered, known, state, "expression"))
            regions.append(_regions(genes, labels, _bridged(altered, known, genes), called, known, state, "dna"))
        table = table.assign(**_correlations(results, groups, values))
        if table["swap"].any():
            logger.warning(
                f"These samples match another's DNA better: {list(group_names(results)[groups[table['swap']]])}"
            )
        results.store(
            "compare_dna",
            {"threshold": threshold, "center": bool(center)},
            concordance=table,
            concordance_regions=pd.concat(regions).sort_values(["group", "Chromosome", "Start"], ignore_index=True),
            unmatched_dna=np.array(unmatched, object),
        )
    return results.adata if copy else None


def _correlations(results: _slots.Results, groups: Array, dna: Array) -> dict[str, Any]:
    estimates = group_values(results, "log2" if "log2" in results else "state", groups, np.arange(dna.shape[1]))
    step = -(-int(np.isfinite(dna).sum(axis=1).min()) // _MATCHED_GENES)
    best, r, swap = concordance.best_matches(estimates[:, ::step], dna[:, ::step])
    match = pd.Categorical.from_codes(np.r_[groups, -1][best], results["groups"].index)
    return {"r": regress(estimates.T, dna.T).r, "best_match": match, "best_match_r": r, "swap": swap}


def _bridged(altered: Array, known: Array, genes: pd.DataFrame) -> Array:
    """`altered`, with the unknown genes between two altered ones of a chromosome, so that a gap splits no event."""
    index = np.arange(altered.shape[1], dtype=np.int32)
    before = np.maximum.accumulate(np.where(known, index, 0), axis=1)
    after = np.minimum.accumulate(np.where(known, index, index[-1])[:, ::-1], axis=1)[:, ::-1]
    chromosome = genes["Chromosome"].cat.codes.to_numpy()
    flanked = np.take_along_axis(altered, before, 1) & np.take_along_axis(altered, after, 1)
    return flanked & (chromosome[before] == chromosome[after])


def _regions(
    genes: pd.DataFrame, groups: pd.Categorical, flags: Array, other: Array, known: Array, state: str, source: str
) -> pd.DataFrame:
    """One source's runs, with how many of their genes have DNA, and how many of those the other source flags too."""
    events = Runs.of_flags(flags, _genome.layout_of(genes).chromosome_edges)
    n_genes, n_shared = (
        (running := np.cumsum(np.pad(counted, ((0, 0), (1, 0))), axis=1, dtype=np.int32))[events.row, events.stop]
        - running[events.row, events.first]
        for counted in (known, known & other)
    )
    table = pd.DataFrame(
        {
            "group": groups[events.row],
            **_genome.span(genes, events.first, events.stop),
            "state": pd.Categorical([state] * len(n_genes), ["gain", "loss"]),
            "source": pd.Categorical([source] * len(n_genes), ["expression", "dna"]),
            "n_genes": n_genes,
            "n_shared": n_shared,
        }
    )
    return table[n_genes > 0]
