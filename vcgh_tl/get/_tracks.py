"""Matrices of rows x genes."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._options import Names, check_choice
from .._state import group_rows
from .._tracks import gather, group_values, selection


def lod(
    adata: AnnData,
    *,
    kind: Literal["gain", "loss"] = "gain",
    samples: Names = None,
    genes: Names = None,
    by: Literal["gene", "locus"] = "gene",
    key: str = "vcgh",
) -> pd.DataFrame:
    """The LOD scores of :func:`~vcgh_tl.tl.lod_scan`.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since.
    kind
        The scores for gain or for loss.
    samples
        The names of the rows to return. By default all.
    genes
        The genes to return, by symbol, alias, Ensembl ID, Entrez ID or their name in the data, which wins. Each name
        gives one column, which it labels. A gene that the data lacks takes the value at its place. By default all.
    by
        `"gene"`: a column for each of `var_names`. A gene that was left out of the scan takes the value of the nearest
        locus; one with no position, or on a chromosome that was not scanned, is NaN. `"locus"`: the scan's own
        columns, in genome order.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame
        Rows x genes. Rows that are not callable are NaN.

    Raises
    ------
    MemoryError
        If the result would have more than 500 million values.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.lod_scan(adata)
    >>> vc.get.lod(adata, kind="loss", genes=["PTEN", "TP53"]).shape
    (109, 2)
    """
    check_choice("kind", kind, ["gain", "loss"])
    results = _state.Results(adata, key)
    track = np.asarray(results.lod_gain if kind == "gain" else results.lod_loss)
    rows, places = selection(results, samples, genes, by)
    values = gather(track, rows, _genome.nearest(places, results.loci))
    values[~results.groups["callable"].to_numpy()[group_rows(results)[rows]]] = np.nan
    return pd.DataFrame(values, adata.obs_names[rows], places.index, copy=False)


def copy_number(
    adata: AnnData,
    *,
    kind: Literal["log2", "state", "level"] = "log2",
    samples: Names = None,
    genes: Names = None,
    by: Literal["gene", "locus"] = "gene",
    key: str = "vcgh",
) -> pd.DataFrame:
    """The estimated copy number, relative to each row's neutral level.

    Parameters
    ----------
    adata
        Scanned data. It may have been subset or reordered since.
    kind
        `"log2"`: the log2 ratio, from :func:`~vcgh_tl.tl.lod_scan`. `"state"`: -1 for loss, 0 and +1 for gain, from
        :func:`~vcgh_tl.tl.call_regions`. `"level"`: the same, with +2 for an amplification and -2 for a deep deletion,
        as in GISTIC and cBioPortal. :func:`regions` gives the probability of each +2 and -2.
    samples, genes, by
        As for :func:`lod`.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame
        Rows x genes, NaN where nothing is known.

    Raises
    ------
    MemoryError
        If the result would have more than 500 million values.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata)
    >>> adata.obs["MYC gained"] = vc.get.copy_number(adata, kind="state", genes="MYC")["MYC"] > 0
    >>> adata.obs["ERBB2 amplified"] = vc.get.copy_number(adata, kind="level", genes="HER2")["HER2"] == 2
    """
    check_choice("kind", kind, ["log2", "state", "level"])
    results = _state.Results(adata, key)
    rows, places = selection(results, samples, genes, by)
    values = group_values(
        results, kind, group_rows(results)[rows], _genome.nearest(places, results.genes), _genome.midpoints(places)
    )
    return pd.DataFrame(values, adata.obs_names[rows], places.index, copy=False)
