"""Clones of aneuploid cells."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.spatial.distance import cdist

from .. import _genome, _slots
from .._core.cells import clones
from .._core.kernels import Array
from .._core.layout import moving_sum
from .._core.runs import Runs
from .._logging import logger
from ..get._groups import group_rows
from ..get._tracks import group_states
from ._call_aneuploid import call_aneuploid
from ._earlier import ensure


def find_clones(adata: AnnData, *, key: str = "vcgh", copy: bool = False, **options: Any) -> AnnData | None:
    """Name the clones among the aneuploid cells: as many as differ in copy number.

    Two groups of cells are one clone unless they differ by 0.3 (log2) over about a small arm's worth of genes, so
    clusters of the cell cycle or of cell states are not clones. The scan finds the groups; after `groupby=` they are
    yours, and those that do not differ are joined.

    Parameters
    ----------
    adata
        Expression data.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`call_aneuploid`, such as `layer` and `rng`. It runs if it has not, or if any is given.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the clones' regions with :func:`~vcgh_tl.get.clones`.

        `obs["vcgh_clone"]`
            `"clone 1"` (the largest), `"clone 2"` and so on. Missing for cells that are not aneuploid.
        `uns["vcgh"]["clones"]`
            Each clone's regions, and the stretches that it has and its closest relative lacks.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.oligodendroglioma()
    >>> vc.tl.find_clones(adata)
    >>> adata.obs["vcgh_clone"].cat.categories[0]
    'clone 1'
    """
    with _slots.editing(adata, key, copy) as results:
        ensure(results, call_aneuploid, options)
        if "log2" not in results:
            raise ValueError("Clones need log2 ratios, but the scan ran on your own calls=.")
        groups, layout = group_rows(results), _genome.layout_of(results["genes"])
        # Where nothing shows which cells are normal, the groups still differ from each other.
        relative = results.is_cells and results.settings("log_ratio")["anchor_used"] == "none"
        members = results["callable"].to_numpy() if relative else (results["ploidy"] == "aneuploid").to_numpy()
        sizes = np.bincount(groups[members], minlength=len(results["groups"]))
        # A few stray cells do not make their group a clone.
        found = np.flatnonzero(sizes > np.bincount(groups, minlength=len(sizes)) / 4)
        clone_of = np.full(len(sizes), -1)
        if len(found):
            clone_of[found] = clones.merge(results["log2"][found], sizes[found], layout)
        names = pd.Index([f"clone {i + 1}" for i in range(clone_of.max() + 1)], dtype=object)
        weights = (clone_of[found] == np.arange(len(names))[:, None]) * sizes[found]
        weights = weights / weights.sum(axis=1, keepdims=True)
        log2 = (weights @ results["log2"][found]).take(layout.bin_of_gene, axis=1)
        logger.info(f"Found {len(names) or 'no'} clones.")
        results.store(
            "find_clones",
            {},
            clone=pd.Categorical.from_codes(np.where(members, clone_of[groups], -1), names),
            clones=_table(results, names, log2, np.round(weights @ group_states(results, found))),
        )
    return results.adata if copy else None


def _smooth(gaps: Array, genes: pd.DataFrame) -> Array:
    """So that a dip of a few genes does not cut a difference in two."""
    edges = _genome.layout_of(genes).chromosome_edges
    return moving_sum(gaps, edges, 31) / moving_sum(np.ones(len(genes)), edges, 31)


def _table(results: _slots.Results, names: pd.Index, log2: Array, states: Array) -> pd.DataFrame:
    genes, parts = results["genes"], []
    edges = _genome.layout_of(genes).chromosome_edges
    # What sets a clone apart is what it has and its closest relative lacks.
    distances = cdist(log2, log2) + np.diag(np.full(len(log2), np.inf))
    gaps = log2 - log2[distances.argmin(axis=1)] if len(log2) else log2
    for kind, flags, values in (
        ("region", states, log2),
        ("difference", states * (states * _smooth(gaps, genes) > clones.STEP), gaps),
    ):
        running = np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)
        for code, sign in enumerate((1, -1)):
            runs = Runs.of_flags(flags == sign, edges)
            if kind == "difference":
                runs = runs.pick(runs.stop - runs.first >= clones.DIFFERENT * len(genes) / 2)
            limits, n_genes = _genome.span(genes, runs.first, runs.stop), runs.stop - runs.first
            part = {
                "clone": pd.Categorical.from_codes(runs.row, names),
                **limits,
                "state": pd.Categorical.from_codes(np.full(len(n_genes), code), ["gain", "loss"]),
                "log2_ratio": (running[runs.row, runs.stop] - running[runs.row, runs.first]) / n_genes,
                "n_genes": n_genes,
                "cytoband": _genome.band_labels(results.genome, *limits.values()),
                "is_difference": np.full(len(n_genes), kind == "difference"),
            }
            parts.append(pd.DataFrame(part))
    table = pd.concat(parts).sort_values(["clone", "Chromosome", "Start"], ignore_index=True)
    return table.astype({"cytoband": "category"})
