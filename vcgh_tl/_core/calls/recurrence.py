"""Minimal common regions: where events of one direction pile up, and how high chance piles them."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..kernels import Array, kernel
from ..layout import Layout
from ..runs import Runs

ARM_SHARE = 0.7  # of an arm's genes: an event that covers so much is arm-level
_WIDE_SHARE = 0.1  # of the carriers may miss the wider limits, and always one


@dataclass(frozen=True)
class Peak:
    """The genes that all `carriers` share, and wider limits."""

    first: int
    stop: int
    wide_first: int
    wide_stop: int
    carriers: Array
    is_arm_level: bool
    pvalue: float


def arm_shares(flags: Array, arm_edges: Array) -> Array:
    """Samples x arms: the share of genes that are flagged."""
    return np.add.reduceat(flags.view(np.int8), arm_edges[:-1], axis=1, dtype=np.int32) / np.diff(arm_edges)


def arm_level(events: Runs, flags: Array, arm_edges: Array) -> Array:
    """Which events help to cover an arm. An event that noise has broken into pieces is still one of an arm."""
    covered = (arm_shares(flags, arm_edges) >= ARM_SHARE) & (np.diff(arm_edges) >= 10)
    running = np.cumsum(np.pad(covered, ((0, 0), (1, 0))), axis=1)
    first, stop = np.searchsorted(arm_edges, events.first, "right") - 1, np.searchsorted(arm_edges, events.stop)
    return running[events.row, stop] > running[events.row, first]


def null_tail(events: Runs, shifts: Array, layout: Layout) -> Array:
    """The chance that a chromosome piles up at least 0, 1, 2, ... events, when each genome is rotated by `shifts`."""
    highest = np.zeros((len(shifts), len(layout.chromosome_edges) - 1), np.int64)
    sample, first, stop = (column.astype(np.int64) for column in events)
    _highest_piles(sample, first, stop, shifts, layout.chromosome_edges, highest)
    counts = np.bincount(highest.ravel(), minlength=shifts.shape[1] + 1)
    return (np.cumsum(counts[::-1])[::-1] + 1) / (highest.size + 1)


@kernel
def _highest_piles(sample: Array, first: Array, stop: Array, shifts: Array, edges: Array, highest: Array) -> None:
    n_genes = edges[-1]
    steps = np.zeros(n_genes + 1, np.int32)
    for draw in range(len(shifts)):
        for i in range(len(sample)):
            start = first[i] + shifts[draw, sample[i]]
            start -= n_genes * (start >= n_genes)
            end = start + stop[i] - first[i]
            wraps = end > n_genes
            steps[start] += 1
            steps[0] += wraps
            steps[end - n_genes * wraps] -= 1
        depth = 0
        for chromosome in range(len(edges) - 1):
            top = 0
            for gene in range(edges[chromosome], edges[chromosome + 1]):
                depth += steps[gene]
                steps[gene] = 0
                top = max(top, depth)
            highest[draw, chromosome] = top


def peel(events: Runs, is_arm_level: Array, tail: Array, layout: Layout) -> list[Peak]:
    """Take the highest pile of each chromosome, remove its events, and repeat."""
    peaks = []
    for start, end in zip(layout.chromosome_edges, layout.chromosome_edges[1:], strict=False):
        here = (events.first >= start) & (events.first < end)
        left, broad = (
            Runs(events.row[here], events.first[here] - start, events.stop[here] - start),
            is_arm_level[here],
        )
        arms = layout.arm_edges[(layout.arm_edges >= start) & (layout.arm_edges <= end)] - start
        while (height := (depth := left.depth(end - start)).max()) >= 2:
            tops = Runs.of_flags((depth == height)[None], np.array([0, end - start]))
            widest = np.argmax(tops.stop - tops.first)
            carrying = left.overlap(tops.first[widest], tops.first[widest] + 1) > 0
            first, stop = left.first[carrying].max(), left.stop[carrying].min()
            low = np.flatnonzero(np.r_[True, depth < height - max(1, round(_WIDE_SHARE * height)), True]) - 1
            wide = (
                max(low[low < first].max() + 1, arms[arms <= first].max()),
                min(low[low >= stop].min(), arms[arms >= stop].min()),
            )
            limits = [int(start + limit) for limit in (first, stop, *wide)]
            peaks.append(Peak(*limits, left.row[carrying], broad[carrying].mean() > 0.5, tail[height]))  # type: ignore[call-arg,arg-type]
            # An event of a whole chromosome still counts on the other arm.
            peeled = left.pick(carrying & broad)
            left, broad = left.pick(~carrying), broad[~carrying]
            for a, b in itertools.pairwise(arms):
                if b <= first or a >= stop:
                    rest = peeled.pick(peeled.overlap(a, b) >= max(10, ARM_SHARE * (b - a)))
                    left = left.plus(Runs(rest.row, np.maximum(rest.first, a), np.minimum(rest.stop, b)))
                    broad = np.r_[broad, np.ones(len(rest.row), bool)]
    return peaks
