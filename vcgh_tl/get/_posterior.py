"""The results of combining expression with DNA."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._gene_names import GeneNames
from .._options import Names, check_choice
from .._state import group_rows
from .._tracks import by_gene, selection


def posterior(
    adata: AnnData,
    *,
    kind: Literal["log2", "gain", "neutral", "loss", "state"] = "log2",
    samples: Names = None,
    genes: Names = None,
    by: Literal["gene", "locus"] = "gene",
    key: str = "vcgh",
) -> pd.DataFrame:
    """The posterior of :func:`~vcgh_tl.tl.combine_dna`.

    Parameters
    ----------
    adata
        Data that has been combined with DNA.
    kind
        `"log2"`: the mean log2 ratio, on the scale of the DNA. `"gain"`, `"neutral"`, `"loss"`: the probabilities that
        it is above 0.15, in between, or below -0.15. `"state"`: +1 or -1 where gain or loss is more likely than not.
    samples, genes, by
        As for :func:`lod`.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame
        Rows x genes.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.combine_dna(adata, dna="dna")
    >>> lost = vc.get.posterior(adata, kind="loss", genes="PTEN")["PTEN"] > 0.9
    """
    check_choice("kind", kind, ["log2", "gain", "neutral", "loss", "state"])
    results = _state.Results(adata, key)
    gain, loss = (np.clip(chance, 0, 1) for chance in (results.posterior_gain, results.posterior_loss))
    tracks = {
        "log2": lambda: results.posterior_log2,
        "gain": lambda: gain,
        "loss": lambda: loss,
        "neutral": lambda: np.maximum(1 - gain - loss, 0),
        "state": lambda: np.round(gain) - np.round(loss),
    }
    rows, places = selection(results, samples, genes, by)
    values = by_gene(results, tracks[kind](), group_rows(results)[rows], _genome.nearest(places, results.genes))
    return pd.DataFrame(values, adata.obs_names[rows], places.index, copy=False)


def dosage(adata: AnnData, *, as_pyranges: bool = False, key: str = "vcgh") -> pd.DataFrame | Any:
    """How each scanned gene follows its measured DNA, from :func:`~vcgh_tl.tl.combine_dna`.

    Parameters
    ----------
    adata
        Data that has been combined with DNA.
    as_pyranges
        Return a PyRanges, with the genes' names as `gene`.
    key
        The name of the analysis.

    Returns
    -------
    pandas.DataFrame or PyRanges
        Indexed by gene: its position, `slope` (log2 expression per log2 DNA), `slope_error`, `r`, `qvalue` (that the
        slope is above 0), `escape_qvalue` (that it is under half of the typical gene's), a `verdict`
        (`"dosage-driven"`, `"escapes"` or `"undetermined"`) and its `symbol`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.combine_dna(adata, dna="dna")
    >>> vc.get.dosage(adata).loc["ERBB2", "verdict"]
    'dosage-driven'
    """
    results = _state.Results(adata, key)
    table = results.dosage.assign(symbol=GeneNames(results.adata).symbols_of(results.dosage.index))
    return _genome.to_pyranges(table.rename_axis("gene").reset_index()) if as_pyranges else table
