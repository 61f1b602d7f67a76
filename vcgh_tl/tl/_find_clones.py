"""Clones of aneuploid cells."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._core.cells.clone_profiles import Clones
from .._core.cells.clones import merge, neighbours
from .._core.kernels import Array
from .._core.runs import Runs
from .._logging import logger
from .._state import group_rows
from .._tracks import group_states


def find_clones(adata: AnnData, *, key: str = "vcgh", copy: bool = False, **options: Any) -> AnnData | None:
    """Name the clones among the aneuploid cells: as many as differ in copy number.

    Two groups of cells are one clone unless they differ by 0.3 (log2) over about a small arm's worth of genes; a higher
    `resolution=` accepts less. The difference must hold in genes that played no part in forming the groups, and must
    not be one of amplitude, so cell states, depth and doublets make no clones. After `groupby=` the groups are yours,
    and those that do not differ are joined.

    Parameters
    ----------
    adata
        Expression data.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`call_aneuploid`, such as `patient_key` and `resolution`. It runs if needed.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the clones' regions with :func:`~vcgh_tl.get.clones`.

        `obs["vcgh_clone"]`
            `"clone 1"` (the largest), `"clone 2"` and so on, after the patient's name if there is a `patient_key`.
            Missing for cells that are not aneuploid.
        `uns["vcgh"]["clones"]`, `uns["vcgh"]["clone_table"]`
            Each clone's regions and the stretches that its closest relative lacks; its patient and support.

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
    about, sizes = _state.group_table(results), np.bincount(groups[members], minlength=len(results.groups))
    # A few stray cells do not make their group a clone.
    is_clone = (sizes > np.bincount(groups, minlength=len(sizes)) / 4) & about["kind"].isin(["clone", "given"])
    of_group, clones = _name_clones(results, about, np.flatnonzero(is_clone), sizes)
    found = Clones.of(of_group, sizes, results.log2, lambda chosen: group_states(results, chosen), layout)
    logger.info(f"Found {len(clones) or 'no'} clones.")
    results.clone = pd.Categorical.from_codes(np.where(members, of_group[groups], -1), clones.index)
    results.clone_table = clones
    relatives = neighbours(found.tracks, layout, pd.factorize(clones["patient"])[0], 1)[:, 0]
    parts = [
        _table(results, clones.index, *stretches, sign, is_difference)
        for sign in (1, -1)
        for is_difference, stretches in enumerate(
            [found.regions(sign, layout), found.differences(sign, layout, relatives)]
        )
    ]
    table = pd.concat(parts).sort_values(["clone", "Chromosome", "Start"], ignore_index=True)
    results.clones = table.astype({"cytoband": "category"})


def _name_clones(
    results: _state.Results, about: pd.DataFrame, chosen: Array, sizes: Array
) -> tuple[Array, pd.DataFrame]:
    """Each group's clone or -1, and the clones' patients and support. Groups that the scan found keep their names."""
    of_group, were_found = np.full(len(sizes), -1), (about["kind"] == "clone").any()
    of_group[chosen], about = np.arange(len(chosen)), about.iloc[chosen].drop(columns="kind")
    if were_found or not len(chosen):
        return of_group, about
    patients, layout = pd.factorize(about["patient"], sort=True)[0], _genome.layout_of(results.genes)
    joined = merge(results.log2[chosen], sizes[chosen], patients, layout, results.settings(_state.LOG_RATIO).resolution)
    clones = about.groupby(joined).first().sort_values("patient", kind="stable")
    of_group[chosen] = clones.index.get_indexer(joined)
    numbers = clones.groupby("patient").cumcount() + 1
    return of_group, clones.set_axis(
        [f"{a} clone {b}".strip() for a, b in zip(clones["patient"], numbers, strict=True)]
    )


def _table(
    results: _state.Results, names: pd.Index, runs: Runs, log2: Array, sign: int, is_difference: int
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
            "is_difference": np.full(len(log2), is_difference, bool),
        }
    )
