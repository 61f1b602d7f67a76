"""Clones of aneuploid cells."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._core.cells.clone_profiles import Clones
from .._core.kernels import Array
from .._core.runs import Runs
from .._logging import logger
from .._state import group_rows
from .._tracks import group_states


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
        Options of :func:`call_aneuploid`, such as `layer` and `rng`. It runs if needed.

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
    return _state.run(_state.FIND_CLONES, adata, options, key=key, copy=copy)


@_state.computes(_state.FIND_CLONES)
def _compute(results: _state.Run, _: _state.Settings) -> None:
    results.ensure(_state.CALL_ANEUPLOID)
    if not results.holds(_state.Results.log2):
        raise ValueError("Clones need log2 ratios, but the scan ran on your own calls=.")
    groups, layout = group_rows(results), _genome.layout_of(results.genes)
    # Where nothing shows which cells are normal, the groups still differ from each other.
    relative = results.is_cells and results.found(_state.LOG_RATIO).basis == "cohort"
    members = results.callable.to_numpy() if relative else (results.ploidy == "aneuploid").to_numpy()
    found = Clones.among(groups, members, results.log2, lambda chosen: group_states(results, chosen), layout)
    names = pd.Index([f"clone {i + 1}" for i in range(len(found.log2))], dtype=object)
    logger.info(f"Found {len(names) or 'no'} clones.")
    results.clone = pd.Categorical.from_codes(np.where(members, found.of_group[groups], -1), names)
    parts = [
        _table(results, names, *stretches(sign, layout), sign, is_difference)
        for is_difference, stretches in ((False, found.regions), (True, found.differences))
        for sign in (1, -1)
    ]
    table = pd.concat(parts).sort_values(["clone", "Chromosome", "Start"], ignore_index=True)
    results.clones = table.astype({"cytoband": "category"})


def _table(
    results: _state.Results, names: pd.Index, runs: Runs, log2: Array, sign: int, is_difference: bool
) -> pd.DataFrame:
    limits = _genome.span(results.genes, runs.first, runs.stop)
    return pd.DataFrame(
        {
            "clone": pd.Categorical.from_codes(runs.row, names),
            **limits,
            "state": pd.Categorical.from_codes(np.full(len(log2), int(sign < 0)), ["gain", "loss"]),
            "log2_ratio": log2,
            "n_genes": runs.lengths,
            "cytoband": _genome.band_labels(results.genome, *limits.values()),
            "is_difference": np.full(len(log2), is_difference),
        }
    )
