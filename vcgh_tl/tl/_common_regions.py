"""Regions that recur across a cohort."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import stats

from .. import _genome, _slots
from .._core.calls import recurrence
from .._core.calls.recurrence import Peak
from .._core.kernels import Array
from .._core.layout import Layout
from .._core.multiple import qvalues
from .._core.runs import Runs
from .._options import Seed, check_between, check_count, seed_of
from ..get._groups import cohort_groups, cohort_print, group_values_of
from ..get._tracks import group_states
from ._call_regions import call_regions
from ._earlier import ensure

_STANDS_OUT = 0.4  # log2, of an amplification or deep deletion within an arm-level event


def common_regions(
    adata: AnnData,
    *,
    compare: str | None = None,
    fdr: float = 0.05,
    n_permutations: int = 1000,
    rng: Seed = 0,
    key: str = "vcgh",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Align the samples' gains, and their losses, into minimal common regions, and keep those that chance cannot give.

    The null rotates each sample's genome, which keeps its burden and the lengths of its events. Focal events are tested
    against focal ones only, so that arm-level events do not hide them. References do not count, and groups count once.

    Parameters
    ----------
    adata
        Expression data. Eight samples are enough to find a region that most of them share.
    compare
        A column of `obs`. Each region's frequency is compared between its groups, by Fisher's exact test for two and
        the chi-squared test for more.
    fdr
        The false discovery rate. With 1, every overlap of two or more samples is listed.
    n_permutations
        The number of rotations.
    rng
        Seed for the rotations.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`lod_scan`, such as `layer`. It and :func:`call_regions` run if needed.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the results with :func:`~vcgh_tl.get.common_regions`.

        `uns["vcgh"]["common_regions"]`, `uns["vcgh"]["carriers"]`, `uns["vcgh"]["comparison"]`
            The regions, the groups that carry each, and the frequencies that were compared.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.common_regions(adata, compare="histology", reference_key="tissue", reference_cat="normal")
    >>> vc.get.common_regions(adata).loc[0, "cytoband"][:2]
    '1q'
    """
    check_between("fdr", fdr, 0, 1)
    check_count("n_permutations", n_permutations)
    seed = seed_of(rng)
    with _slots.editing(adata, key, copy) as results:
        ensure(results, call_regions, options)
        groups, genes = cohort_groups(results), results["genes"]
        if len(groups) < 2:
            raise ValueError(
                f"Common regions need two or more samples that are not references; there are {len(groups)}."
            )
        layout, states = _genome.layout_of(genes), group_states(results, groups)
        shifts = np.random.default_rng(seed).integers(len(genes), size=(n_permutations, len(groups)), dtype=np.int32)
        found = [
            (sign, *found)
            for sign in (1, -1)
            for found in _peaks(results, groups, states == sign, sign, shifts, layout, fdr)
        ]
        found.sort(key=lambda item: (item[2], -len(item[1].carriers), item[1].first))
        table, carriers = _tables(results, groups, found)
        extra = {}
        if compare is not None:
            table, extra["comparison"] = _compare(results, compare, groups, table, [peak for _, peak, _ in found])
        settings = {"compare": compare, "fdr": fdr, "n_permutations": n_permutations, "rng": seed}
        settings["rows_used"] = cohort_print(results)
        results.store("common_regions", settings, common_regions=table, carriers=carriers, **extra)
    return results.adata if copy else None


def _peaks(
    results: _slots.Results, groups: Array, flags: Array, sign: int, shifts: Array, layout: Layout, fdr: float
) -> list[tuple[Peak, float]]:
    """The significant peaks of one direction, with their q-values."""
    events = Runs.of_flags(flags, layout.chromosome_edges)
    broad = recurrence.arm_level(events, flags, layout.arm_edges)

    def significant(tested: Runs, is_arm_level: Array) -> list[tuple[Peak, float]]:
        peaks = recurrence.peel(tested, is_arm_level, recurrence.null_tail(tested, shifts, layout), layout)
        # Each of the four searches (gain and loss, focal and the rest) has a quarter of the error rate.
        adjusted = qvalues(np.array([peak.pvalue for peak in peaks]), n_tests=len(layout.chromosome_edges) - 1)
        return [(peak, q) for peak, q in zip(peaks, np.minimum(4 * adjusted, 1), strict=True) if q <= fdr]

    focal = events.pick(~broad).plus(_nested(results, groups, events.pick(broad), sign, layout))
    found = significant(focal, np.zeros(len(focal.row), bool))
    left = ~_carrying(events, found) | broad
    rest = significant(events.pick(left), broad[left])
    # Long events that make no peak of their own still carry the focal peaks that they cover.
    spare = events.pick(broad & ~_carrying(events, rest))
    for i, (peak, q) in enumerate(found):
        long = spare.pick((spare.overlap(peak.first, peak.stop) > 0) & ~np.isin(spare.row, peak.carriers))
        first, stop = int(long.first.max(initial=peak.first)), int(long.stop.min(initial=peak.stop))
        if first < stop:
            found[i] = replace(peak, first=first, stop=stop, carriers=np.r_[peak.carriers, long.row]), q
    return found + rest


def _carrying(events: Runs, found: list[tuple[Peak, float]]) -> Array:
    """Which events carry any of the peaks."""
    carrying = np.zeros(len(events.row), bool)
    for peak, _ in found:
        carrying |= (events.overlap(peak.first, peak.stop) > 0) & np.isin(events.row, peak.carriers)
    return carrying


def _nested(results: _slots.Results, groups: Array, broad: Runs, sign: int, layout: Layout) -> Runs:
    """Short regions that stand out of the arm-level event around them."""
    regions = results["regions"]
    sample = results["groups"].index[groups].get_indexer(regions["group"])
    own = Runs(sample, regions["first"].to_numpy(), regions["stop"].to_numpy())
    size = sign * regions["log2_ratio"].to_numpy()
    around = np.searchsorted(broad.row * layout.n_genes + broad.first, sample * layout.n_genes + own.first, "right") - 1
    inside = (around >= 0) & (size > 0)
    inside[inside] = (broad.row[around[inside]] == sample[inside]) & (own.first[inside] < broad.stop[around[inside]])
    own, size, around = own.pick(inside), size[inside], around[inside]
    lengths = own.stop - own.first
    total, weight = np.bincount(around, lengths)[around], np.bincount(around, size * lengths)[around]
    rest = (weight - size * lengths) / np.maximum(total - lengths, 1)
    return own.pick((size > rest + _STANDS_OUT) & (lengths < total / 3))


def _tables(
    results: _slots.Results, groups: Array, found: list[tuple[int, Peak, float]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    peaks = [peak for _, peak, _ in found]
    first, stop, wide_first, wide_stop = (
        np.array([getattr(peak, name) for peak in peaks], int) for name in ("first", "stop", "wide_first", "wide_stop")
    )
    limits, wide = _genome.span(results["genes"], first, stop), _genome.span(results["genes"], wide_first, wide_stop)
    n_samples = np.array([len(peak.carriers) for peak in peaks], int)
    table = pd.DataFrame(
        {
            **limits,
            "state": pd.Categorical.from_codes([int(sign < 0) for sign, _, _ in found], ["gain", "loss"]),
            "n_samples": n_samples,
            "frequency": n_samples / len(groups),
            "qvalue": np.array([q for _, _, q in found], float),
            "cytoband": pd.Categorical(_genome.band_labels(results.genome, *limits.values())),
            "wide_start": wide["Start"],
            "wide_end": wide["End"],
            "level": pd.Categorical.from_codes([int(peak.is_arm_level) for peak in peaks], ["focal", "arm"]),
            "n_genes": stop - first,
        }
    )
    owners = groups[np.concatenate([np.sort(peak.carriers) for peak in peaks] or [np.zeros(0, int)])]
    carriers = {
        "region": np.repeat(np.arange(len(peaks)), n_samples),
        "group": pd.Categorical.from_codes(owners, results["groups"].index),
    }
    return table, pd.DataFrame(carriers)


def _compare(
    results: _slots.Results, column: str, groups: Array, table: pd.DataFrame, peaks: list[Peak]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    kinds = group_values_of(results, column, "compare", groups)
    if (n_kinds := len(kinds.categories)) < 2:
        raise ValueError(
            f"compare={column!r} needs two or more values among the tumours, but has {list(kinds.categories)}."
        )
    sizes = np.bincount(kinds.codes + 1)[1:]
    counts = np.array([np.bincount(kinds.codes[peak.carriers] + 1, minlength=n_kinds + 1)[1:] for peak in peaks], int)
    counts = counts.reshape(len(peaks), n_kinds)
    test = stats.fisher_exact if n_kinds == 2 else stats.chi2_contingency
    pvalues = np.array([test([row, sizes - row]).pvalue if 0 < row.sum() < sizes.sum() else 1 for row in counts], float)
    comparison = {
        "region": np.repeat(np.arange(len(peaks)), n_kinds),
        "label": pd.Categorical.from_codes(np.tile(np.arange(n_kinds), len(peaks)), kinds.categories),
        "frequency": (counts / sizes).ravel(),
    }
    return table.assign(compare_pvalue=pvalues, compare_qvalue=qvalues(pvalues)), pd.DataFrame(comparison)
