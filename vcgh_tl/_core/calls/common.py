"""The search for common regions, focal and arm-level, and their comparison between kinds of sample."""

from dataclasses import replace

import numpy as np
from scipy import stats

from ..kernels import Array
from ..layout import Layout
from ..multiple import qvalues
from ..runs import Runs
from . import recurrence
from .recurrence import Peak

_DEEP = 1.0  # log2
# The shares of the error rate for deep events, focal ones and the rest. Deep losses that recur may be silencing.
_SHARES = {1: (1 / 12, 1 / 6, 1 / 4), -1: (0, 1 / 4, 1 / 4)}
_STANDS_OUT = 0.4  # log2, of an amplification or deep deletion within an arm-level event


def find(
    states: Array, regions: Runs, log2: Array, shifts: Array, layout: Layout, fdr: float
) -> list[tuple[int, Peak, float]]:
    """The sign, peak and q-value of each common region, best first.

    `states` is samples x genes, `regions` and `log2` are the calls behind it, and `shifts` is draws x samples.
    """
    found = [
        (sign, peak, qvalue)
        for sign in (1, -1)
        for peak, qvalue in _peaks(states == sign, regions, sign * log2, shifts, layout, fdr, _SHARES[sign])
    ]
    return sorted(found, key=lambda item: (item[2], -len(item[1].carriers), item[1].first))


def compare(peaks: list[Peak], kinds: Array, n_kinds: int) -> tuple[Array, Array]:
    """Peaks x kinds of frequencies, and the p-value that each peak's are equal. A sample of kind -1 does not count."""
    sizes = np.bincount(kinds + 1)[1:]
    counts = np.array([np.bincount(kinds[peak.carriers] + 1, minlength=n_kinds + 1)[1:] for peak in peaks], int)
    counts = counts.reshape(len(peaks), n_kinds)
    test = stats.fisher_exact if n_kinds == 2 else stats.chi2_contingency
    pvalues = np.array([test([row, sizes - row]).pvalue if 0 < row.sum() < sizes.sum() else 1 for row in counts], float)
    return counts / sizes, pvalues


def _peaks(
    flags: Array, regions: Runs, size: Array, shifts: Array, layout: Layout, fdr: float, shares: tuple[float, ...]
) -> list[tuple[Peak, float]]:
    """The significant peaks of one direction, with their q-values."""
    events = Runs.of_flags(flags, layout.chromosome_edges)
    broad = recurrence.arm_level(events, flags, layout.arm_edges)

    def significant(tested: Runs, is_arm_level: Array, share: float) -> list[tuple[Peak, float]]:
        peaks = recurrence.peel(tested, is_arm_level, recurrence.null_tail(tested, shifts, layout), layout)
        adjusted = qvalues(np.array([peak.pvalue for peak in peaks]), n_tests=len(layout.chromosome_edges) - 1)
        return [(peak, q) for peak, q in zip(peaks, np.minimum(adjusted / share, 1), strict=True) if q <= fdr]

    # Amplifications are rare, so a few at one place mean more than they would among all short gains.
    deep = regions.pick(size > _DEEP)
    found = significant(deep, np.zeros(len(deep.row), bool), shares[0]) if shares[0] else []
    focal = events.pick(~broad).plus(_nested(regions, size, events.pick(broad), layout))
    focal, explained = focal.pick(~_touching(focal, found)), _touching(events, found) & ~broad
    found += significant(focal, np.zeros(len(focal.row), bool), shares[1])
    left = ~(_carrying(events, found) | explained) | broad
    rest = significant(events.pick(left), broad[left], shares[2])
    # Long events that make no peak of their own still carry the focal peaks that they cover.
    spare = events.pick(explained | (broad & ~_carrying(events, rest)))
    for i, (peak, q) in enumerate(found):
        long = spare.pick((spare.overlap(peak.first, peak.stop) > 0) & ~np.isin(spare.row, peak.carriers))
        first, stop = int(long.first.max(initial=peak.first)), int(long.stop.min(initial=peak.stop))
        if first < stop:
            found[i] = replace(peak, first=first, stop=stop, carriers=np.r_[peak.carriers, long.row]), q
    return found + rest


def _touching(events: Runs, found: list[tuple[Peak, float]]) -> Array:
    """Which events overlap any of the peaks."""
    return np.any([np.zeros(len(events.row)), *(events.overlap(peak.first, peak.stop) for peak, _ in found)], axis=0)


def _carrying(events: Runs, found: list[tuple[Peak, float]]) -> Array:
    """Which events carry any of the peaks."""
    carrying = np.zeros(len(events.row), bool)
    for peak, _ in found:
        carrying |= (events.overlap(peak.first, peak.stop) > 0) & np.isin(events.row, peak.carriers)
    return carrying


def _nested(regions: Runs, size: Array, broad: Runs, layout: Layout) -> Runs:
    """Short regions whose `size` stands out of the arm-level event around them."""
    row, first, _ = regions
    around = np.searchsorted(broad.row * layout.n_genes + broad.first, row * layout.n_genes + first, "right") - 1
    inside = (around >= 0) & (size > 0)
    inside[inside] = (broad.row[around[inside]] == row[inside]) & (first[inside] < broad.stop[around[inside]])
    regions, size, around = regions.pick(inside), size[inside], around[inside]
    lengths = regions.lengths
    total, weight = np.bincount(around, lengths)[around], np.bincount(around, size * lengths)[around]
    rest = (weight - size * lengths) / np.maximum(total - lengths, 1)
    return regions.pick((size > rest + _STANDS_OUT) & (lengths < total / 3))
