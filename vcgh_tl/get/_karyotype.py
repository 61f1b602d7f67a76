"""One line of events for each sample or clone."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _state
from .._core.kernels import Array, row_blocks
from .._options import Names, check_choice, check_count, positions_of
from .._state import group_names, group_rows
from .._tracks import group_values
from ._notation import Notation


def karyotype(
    adata: AnnData,
    *,
    samples: Names = None,
    by: Literal["sample", "group", "clone"] | None = None,
    max_minor: int | None = 6,
    key: str = "vcgh",
) -> pd.Series:
    """The gains and losses of each sample or clone on one line, such as `+7, -10, amp(7p11 EGFR)`.

    The notation follows ISCN loosely. Expression shows neither ploidy nor translocations, so the line has no count of
    chromosomes. It is for research, and needs confirming in DNA.

    `+7`, `-10`, `+1q`
        At least 70% of the genes of each arm of a chromosome, or of one arm, are gained or lost.
    `dup(8q22-q24)`, `del(9p21)`
        A smaller part is gained or lost. Without cytobands it is given in megabases: `del(9:20-24Mb)`.
    `amp(7p11 EGFR)`, `del(9p21 CDKN2A)`
        An amplification (+2) or a deep deletion (-2). These always name genes: their oncogenes or suppressors, or else
        their first and last (`amp(1q21 S100A9..S100A7)`).

    A row without events reads `no gain or loss found`. One of poor quality starts with `poor quality`, and one that
    could not be called reads `not callable`, each with the reason.

    Parameters
    ----------
    adata
        Data with called regions. It may have been subset or reordered since.
    samples
        The names of the rows whose lines, or whose groups' or clones' lines, to return. By default all.
    by
        What gets a line. By default each sample or, for cells, each clone of :func:`~vcgh_tl.tl.find_clones` if there
        are any, and else each group.
    max_minor
        The most partial gains and losses to list, longest first, and the most amplifications and deep deletions
        without a driver. The rest are counted (`and 12 more`). None lists all.
    key
        The name of the analysis.

    Returns
    -------
    pandas.Series
        Text, indexed by sample, group or clone.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.call_regions(adata)
    >>> adata.obs["karyotype"] = vc.get.karyotype(adata)
    """
    check_choice("by", by, ["sample", "group", "clone", None])
    check_count("max_minor", 0 if max_minor is None else max_minor, 0)
    results = _state.Results(adata, key)
    results.require(_state.CALL_REGIONS)
    rows, notation = positions_of(adata.obs_names, samples, "samples"), Notation(results, max_minor)
    if by is None and results.is_cells:
        by = "clone" if results.is_current(_state.FIND_CLONES) and results.clone.notna().any() else "group"
    if by == "clone":
        clones = pd.Categorical(results.clone)[rows].remove_unused_categories().categories
        lines = [notation.line(_clone_levels(results, clone)) for clone in clones]
        return pd.Series(lines, clones, dtype=str, name="karyotype")
    groups, members = np.unique(group_rows(results)[rows], return_inverse=True)
    table = pd.Series(list(_lines(results, groups, notation)), group_names(results)[groups], str, "karyotype")
    return table if by == "group" else table.iloc[members].set_axis(adata.obs_names[rows])


def _lines(results: _state.Results, groups: Array, notation: Notation) -> Iterator[str]:
    is_callable, doubts = results.groups["callable"].to_numpy(), _doubts(results)
    for block in row_blocks(len(groups), 256):
        levels = group_values(results, "level", groups[block], np.arange(len(results.genes)))
        for group, own in zip(groups[block], levels, strict=True):
            why = f" ({doubts[group]})" if doubts.get(group) else ""
            if not is_callable[group]:
                yield f"not callable{why}"
            else:
                yield (f"poor quality{why}: " if group in doubts else "") + notation.line(own)


def _doubts(results: _state.Results) -> dict[int, str]:
    """The reason for each group of which most rows are not of good quality."""
    if not results.holds(_state.Results.quality) or results.settings(_state.LOD_SCAN).calls is not None:
        return {}
    groups, doubtful = group_rows(results), results.quality.isin(["poor", "failed"]).to_numpy()
    reasons = results.quality_reason.astype(object).fillna("")[doubtful].groupby(groups[doubtful])
    sizes = np.bincount(groups)
    return {group: str(own.mode().iloc[0]) for group, own in reasons if 2 * len(own) > sizes[group]}


def _clone_levels(results: _state.Results, clone: str) -> Array:
    """The clone's own regions, and the amplifications and deep deletions that most of its members have."""
    genes, regions = results.genes, results.clones
    regions = regions[(regions["clone"] == clone) & ~regions["is_difference"]]
    chromosomes = _genome.chromosomes_of(genes)
    centres, levels = _genome.genome_keys(genes, chromosomes), np.zeros(len(genes))
    starts, ends = (_genome.genome_keys(regions, chromosomes, regions[end].to_numpy()) for end in ("Start", "End"))
    for start, end, state in zip(starts, ends, regions["state"], strict=True):
        levels[(centres >= start) & (centres <= end)] = 1 if state == "gain" else -1
    groups, sizes = np.unique(group_rows(results)[(results.clone == clone).to_numpy()], return_counts=True)
    own = group_values(results, "level", groups, np.arange(len(genes)))
    for level in (2, -2):
        levels[2 * sizes @ (own == level) > sizes.sum()] = level
    return levels
