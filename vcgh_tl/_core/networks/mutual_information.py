"""Base-3 mutual information of all pairs of genes, tile by tile, on calls packed into bits."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic
from scipy.special import xlogy

from ..kernels import Array, kernel

N_BINS = 4096  # of the histograms, from 0 to 1
MOST_SAMPLES = 2**16 - 1  # four counts share one word
TIE = 1e-9  # values closer than this are equal
_TILE = 1024
_FEW_SAMPLES = 128
_UNIT = 2.0**36  # sums of whole numbers are exact, so equal tables give equal values in any order
_UP, _DOWN, _KNOWN = range(3)


class Tile(NamedTuple):
    """The pairs between two runs of genes. A run with itself stands for the pairs within it."""

    first: slice
    second: slice
    stratum: int

    @property
    def n_pairs(self) -> int:
        """The number of pairs."""
        a, b = self.first.stop - self.first.start, self.second.stop - self.second.start
        return a * (a - 1) // 2 if self.first == self.second else a * b


class Edges(NamedTuple):
    """Pairs of genes. `sign` is -1 where their calls tend to be opposite."""

    first: Array
    second: Array
    mi: Array
    sign: Array


def tiles(class_edges: Array) -> list[Tile]:
    """Tiles that cover every pair once. Each lies within one pair of classes: its stratum."""
    runs = [
        (kind, slice(start, min(start + _TILE, class_edges[kind + 1])))
        for kind in range(len(class_edges) - 1)
        for start in range(class_edges[kind], class_edges[kind + 1], _TILE)
    ]
    return [Tile(a, b, j * (j + 1) // 2 + i) for n, (i, a) in enumerate(runs) for j, b in runs[n:]]


def entropies(calls: Array) -> Array:
    """The base-3 entropy of each row of calls."""
    counts = np.stack([np.count_nonzero(calls == state, axis=1) for state in (-1, 0, 1)])
    shares = np.sort(counts, axis=0) / np.maximum(counts.sum(axis=0), 1)
    return -xlogy(shares, shares).sum(axis=0) / np.log(3)


@lru_cache(maxsize=1)
def _tables(n: int) -> tuple[Array, Array]:
    """Each count's c log c and, to save look-ups with few samples, its sum over each split of a total in three."""
    counts = np.arange(n + 1)
    table = np.round(xlogy(counts, counts) / np.log(3) * _UNIT).astype(np.int64)
    if n > _FEW_SAMPLES:
        return table, np.empty((0, 0), np.int64)
    return table, (
        table[:, None] + table + table[np.maximum(counts[:, None, None] - counts[:, None] - counts, 0)]
    ).reshape(n + 1, -1)


@dataclass(frozen=True)
class PackedCalls:
    """Bits for up, down and known (3 x words x genes). `totals` has each gene's ups, downs and sum of c log c."""

    bits: Array
    totals: Array
    complete: Array
    tables: tuple[Array, Array]

    @classmethod
    def of(cls, calls: Array) -> "PackedCalls":
        """Pack genes x samples of int8. Anything but -1, 0 and +1 is missing."""
        n_genes, n_samples = calls.shape
        packed = np.zeros((3, n_genes, -(-n_samples // 64) * 8), np.uint8)
        for plane, flags in zip(packed, (calls == 1, calls == -1, np.abs(calls) <= 1), strict=True):
            plane[:, : -(-n_samples // 8)] = np.packbits(flags, axis=1)
        words, tables = packed.view(np.uint64), _tables(n_samples)
        up, down, known = np.bitwise_count(words).sum(axis=2, dtype=np.int64)
        totals = np.stack([up, down, tables[0][[up, down, known - up - down]].sum(axis=0)]).astype(np.uint64)
        return cls(np.ascontiguousarray(words.transpose(0, 2, 1)), totals, known == n_samples, tables)

    def scan(self, tile: Tile, threshold: float) -> tuple[Array, float, Edges]:
        """The histogram of a tile, its highest value, and its pairs above `threshold`."""
        a, b = tile.first, tile.second
        room = tile.n_pairs if threshold < 1 else 0
        histogram, pairs, values = np.zeros(N_BINS, np.int64), np.empty((room, 3), np.int32), np.empty(room, np.float32)
        complete = bool(self.complete[a].all() and self.complete[b].all())
        bits, other_bits = (np.ascontiguousarray(self.bits[..., run]) for run in (a, b))
        totals, others = (np.ascontiguousarray(self.totals[:, run]) for run in (a, b))
        n, highest = _scan(
            bits, other_bits, totals, others, a == b, complete, self.tables, threshold + TIE, histogram, pairs, values
        )
        first, second = pairs[:n, 0] + np.int32(a.start), pairs[:n, 1] + np.int32(b.start)
        return histogram, highest, Edges(first, second, values[:n].copy(), pairs[:n, 2].astype(np.int8))


@intrinsic
def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@kernel
def _count(one: Array, gene: int, other: Array, planes: tuple[int, int], counts: Array) -> None:
    """For each gene of `other`: how often two planes of `gene` meet the same two of its own, as four 16-bit fields."""
    p, q = planes
    for j in range(len(counts)):
        counts[j] = 0
    for word in range(one.shape[1]):
        a, b, c, d = one[p, word, gene], one[q, word, gene], other[p, word], other[q, word]
        for j in range(len(counts)):
            low = _popcount(a & c[j]) | _popcount(a & d[j]) << np.uint64(16)  # type: ignore[call-arg]
            high = _popcount(b & c[j]) | _popcount(b & d[j]) << np.uint64(16)  # type: ignore[call-arg]
            counts[j] += low | high << np.uint64(32)


@kernel
def _fields(counts: Any) -> tuple[Any, Any, Any, Any]:
    mask = np.uint64(0xFFFF)
    return counts & mask, counts >> np.uint64(16) & mask, counts >> np.uint64(32) & mask, counts >> np.uint64(48)


@kernel
def _margin(table: Array, up: Any, down: Any, n: Any) -> Any:
    return table[up] + table[down] + table[n - up - down]


@kernel
def _joint(table: Array, changed: Any, up: Any, down: Any, other_up: Any, other_down: Any, n: Any) -> Any:
    """The sum of c log c over the 3 x 3 table, from the four cells in which both genes change and the margins."""
    uu, ud, du, dd = _fields(changed)
    unchanged = _margin(table, other_up - uu - du, other_down - ud - dd, n - up - down)
    return _margin(table, uu, ud, up) + _margin(table, du, dd, down) + unchanged


@kernel
def _complete_pairs(table: Array, triples: Array, changed: Array, up: Any, down: Any, others: Array, mi: Array) -> None:
    """`others` holds the up counts, the down counts and the margin sums of the other genes."""
    n = np.uint64(len(table) - 1)
    own, scale, width = table[n] - _margin(table, up, down, n), 1 / (n * _UNIT), n + np.uint64(1)
    ups, downs, margins = others[0], others[1], others[2]
    if len(triples):
        when_up, when_down, when_unchanged = triples[up], triples[down], triples[n - up - down]
        for j in range(len(mi)):
            uu, ud, du, dd = _fields(changed[j])
            joint = when_up[uu * width + ud] + when_down[du * width + dd]
            joint += when_unchanged[(ups[j] - uu - du) * width + downs[j] - ud - dd]
            mi[j] = (joint + own - np.int64(margins[j])) * scale
    else:
        for j in range(len(mi)):
            mi[j] = (_joint(table, changed[j], up, down, ups[j], downs[j], n) + own - np.int64(margins[j])) * scale


@kernel
def _incomplete_pairs(table: Array, changed: Array, with_up: Array, with_down: Array, mi: Array) -> None:
    for j in range(len(mi)):
        _, up, other_up, n = _fields(with_up[j])
        _, down, other_down, _ = _fields(with_down[j])
        margins = _margin(table, up, down, n) + _margin(table, other_up, other_down, n)
        joint = _joint(table, changed[j], up, down, other_up, other_down, n)
        mi[j] = (joint + table[n] - margins) / (max(n, np.uint64(1)) * _UNIT)


@kernel
def _scan(
    bits: Array,
    other_bits: Array,
    totals: Array,
    others: Array,
    is_diagonal: bool,
    complete: bool,
    tables: tuple[Array, Array],
    threshold: float,
    histogram: Array,
    pairs: Array,
    values: Array,
) -> tuple[int, float]:
    # Many short loops, because each then vectorises.
    size, (table, triples) = other_bits.shape[2], tables
    changed, with_up, with_down = np.empty(size, np.uint64), np.empty(size, np.uint64), np.empty(size, np.uint64)
    mi, bins = np.empty(size), np.empty(size, np.uint32)
    n_edges, highest = 0, 0.0
    for i in range(bits.shape[2]):
        n_pairs, up, down, n = i if is_diagonal else size, totals[0, i], totals[1, i], np.uint64(len(table) - 1)
        _count(bits, i, other_bits, (_UP, _DOWN), changed[:n_pairs])
        if complete:
            _complete_pairs(table, triples, changed, up, down, others, mi[:n_pairs])
        else:
            _count(bits, i, other_bits, (_UP, _KNOWN), with_up[:n_pairs])
            _count(bits, i, other_bits, (_DOWN, _KNOWN), with_down[:n_pairs])
            _incomplete_pairs(table, changed, with_up, with_down, mi[:n_pairs])
        n_notable, notable = 0, min(highest, threshold)
        for j in range(n_pairs):
            bins[j] = np.int32(mi[j] * (N_BINS - 1) + 1e-6)
            n_notable += mi[j] > notable
        for j in range(n_pairs):
            histogram[bins[j]] += 1
        for j in range(n_pairs if n_notable else 0):
            highest = max(highest, mi[j])
            if mi[j] > threshold and n_edges < len(values):
                (uu, ud, du, dd), other_up, other_down = _fields(changed[j]), others[0, j], others[1, j]
                if not complete:
                    _, up, other_up, n = _fields(with_up[j])
                    _, down, other_down, _ = _fields(with_down[j])
                means = np.int64(up - down) * np.int64(other_up - other_down)
                pairs[n_edges, 0], pairs[n_edges, 1], values[n_edges] = i, j, mi[j]
                pairs[n_edges, 2] = 1 if np.int64(n) * np.int64(uu + dd - ud - du) >= means else -1
                n_edges += 1
    return n_edges, highest
