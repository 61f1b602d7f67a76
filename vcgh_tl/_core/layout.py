"""Genes in genome order, and the bins that they form."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from .kernels import Array, kernel

_GENES_PER_BIN = 5
_FEWEST_BINS = 2200


def run_edges(labels: Array) -> Array:
    """The start of each run of equal labels, and the end of the last."""
    return np.r_[0, np.flatnonzero(labels[1:] != labels[:-1]) + 1, len(labels)]


def labels_of(edges: Array) -> Array:
    """The inverse of `run_edges`."""
    return np.repeat(np.arange(len(edges) - 1), np.diff(edges))


def split_runs(edges: Array, size: float) -> Array:
    """Edges that cut each run into equal parts of about `size`."""
    parts = [np.linspace(a, b, max(1, round((b - a) / size)), endpoint=False) for a, b in pairwise(edges)]
    return np.r_[np.concatenate(parts).astype(np.int64), edges[-1]]


@dataclass(frozen=True)
class Layout:
    """Where chromosomes and arms begin among genes in genome order. Breakpoints fall between bins, a few genes each."""

    chromosome_edges: Array
    arm_edges: Array
    genes_per_megabase: float
    most_per_bin: int = _GENES_PER_BIN

    @property
    def n_genes(self) -> int:
        """The number of genes."""
        return int(self.chromosome_edges[-1])

    @cached_property
    def bin_size(self) -> int:
        """Genes per bin: fewer on sparse platforms, where each gene stands for more DNA."""
        return int(np.clip(self.n_genes // _FEWEST_BINS, 1, self.most_per_bin))

    @property
    def neighbourhood(self) -> int:
        """The number of genes over which co-expression is expected: those of about 5 Mb."""
        return int(np.clip(5 * self.genes_per_megabase, 9, 30))

    @cached_property
    def bin_edges(self) -> Array:
        """The first gene of each bin. No bin crosses a centromere."""
        return split_runs(self.arm_edges, self.bin_size)

    @property
    def n_bins(self) -> int:
        """The number of bins."""
        return len(self.bin_edges) - 1

    @cached_property
    def bin_of_gene(self) -> Array:
        """The bin of each gene."""
        return labels_of(self.bin_edges).astype(np.uint32)  # unsigned, so that kernels need no check for negatives

    @cached_property
    def chromosome_bins(self) -> Array:
        """The first bin of each chromosome."""
        return np.searchsorted(self.bin_edges, self.chromosome_edges)

    @cached_property
    def arm_bins(self) -> Array:
        """The first bin of each arm."""
        return np.searchsorted(self.bin_edges, self.arm_edges)

    def bins_in(self, n_genes: int) -> int:
        """The odd number of bins that holds about `n_genes`."""
        return n_genes // self.bin_size // 2 * 2 + 1

    def smooth(self, values: Array, weights: Array, n_genes: int) -> Array:
        """Weighted moving averages of rows x bins, over about `n_genes` and within chromosomes."""
        if n_genes not in self._windows:
            self._windows[n_genes] = fixed_windows(self.chromosome_bins, self.bins_in(n_genes))
        rows = [np.ascontiguousarray(np.atleast_2d(each), np.float32) for each in (values, weights)]
        means = np.empty_like(rows[0])
        _moving_mean(rows[0], rows[1], *self._windows[n_genes], means)
        return means.reshape(values.shape)

    @cached_property
    def _windows(self) -> dict[int, tuple[Array, Array]]:
        return {}


def fixed_windows(edges: Array, width: int) -> tuple[Array, Array]:
    """The start and stop of a window around each item, which is its number `width // 2`. None crosses an edge."""
    first, sizes = np.arange(edges[-1]) - width // 2, np.diff(edges)
    limits = np.maximum(first, np.repeat(edges[:-1], sizes)), np.minimum(first + width, np.repeat(edges[1:], sizes))
    return limits[0].astype(np.uint32), limits[1].astype(np.uint32)


def moving_sum(values: Array, edges: Array, width: int) -> Array:
    """Sums of each row over the `fixed_windows` of `width`."""
    rows = np.ascontiguousarray(np.atleast_2d(values), np.float32)
    sums = np.empty_like(rows)
    _moving_sum(rows, *fixed_windows(edges, width), sums)
    return sums.reshape(values.shape)


@kernel
def _moving_sum(values: Array, first: Array, stop: Array, sums: Array) -> None:
    running = np.zeros(values.shape[1] + 1)
    for row in range(len(values)):
        total = 0.0
        for i in range(values.shape[1]):
            total += values[row, i]
            running[i + 1] = total
        for i in range(values.shape[1]):
            sums[row, i] = running[stop[i]] - running[first[i]]


@kernel
def _moving_mean(values: Array, weights: Array, first: Array, stop: Array, means: Array) -> None:
    sums, totals = np.zeros(values.shape[1] + 1), np.zeros(values.shape[1] + 1)
    for row in range(len(values)):
        total, weight = 0.0, 0.0
        for i in range(values.shape[1]):
            total += values[row, i] * weights[row, i]
            weight += weights[row, i]
            sums[i + 1], totals[i + 1] = total, weight
        for i in range(values.shape[1]):
            means[row, i] = (sums[stop[i]] - sums[first[i]]) / (totals[stop[i]] - totals[first[i]] + 1e-6)


def pool_columns(values: Array, columns: Array, edges: Array, *, highest: bool = False) -> Array:
    """One value for a gene that has several probes: the mean, or `highest`, finite one in each run of `columns`."""
    pooled = np.empty((len(values), len(edges) - 1), np.float32)
    several, columns = np.flatnonzero(np.diff(edges) > 1), columns.astype(np.uint32)
    _pool_columns(
        np.ascontiguousarray(values, np.float32), columns, columns[edges[:-1]], edges, several, highest, pooled
    )
    return pooled


@kernel
def _pool_columns(
    values: Array,  # rows x columns
    columns: Array,  # in the order of their genes
    heads: Array,  # genes: the first column of each
    edges: Array,  # genes + 1: where each begins in `columns`
    several: Array,  # the genes that have more columns than one
    highest: bool,
    pooled: Array,  # rows x genes: the result
) -> None:
    for row in range(len(values)):
        source, target = values[row], pooled[row]
        for gene in range(len(target)):
            target[gene] = source[heads[gene]]
        for gene in range(len(target)):
            target[gene] = target[gene] if abs(target[gene]) < np.inf else np.float32(np.nan)
        for k in range(len(several)):
            gene = several[k]
            total, top, n = 0.0, -np.inf, 0
            for i in range(edges[gene], edges[gene + 1]):
                value = source[columns[i]]
                if abs(value) < np.inf:
                    total, top, n = total + value, max(top, value), n + 1
            target[gene] = top if highest and n > 0 else total / n
