"""Two numbers for each row that change when its values do, but not when they are scaled or logged.

A few of a row's non-zero values are its pivots. Each non-zero value has a level, which says how it compares with them,
so only the order of the values counts. Each number is four one-byte counters, and every column adds its level to one
counter of each, with a sign of its own. Rounding may tie two values, which moves a counter by 1; an edit moves several.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .kernels import Array, kernel

_PIVOTS = 4
_NON_ZERO = 2 * _PIVOTS  # added to each level, so that none is mistaken for a zero
_START = 0x40404040  # so that an empty row has a sketch that is not 0
_ROUNDING = 2  # ties in one row


@dataclass(frozen=True)
class Keys:
    """What each column adds to the two numbers (2 x columns), and its `rank` as a pivot. `order` sorts by rank."""

    steps: Array
    rank: Array
    order: Array

    @classmethod
    def of(cls, numbers: Array) -> "Keys":
        """For columns that are known by distinct `numbers`, wherever they stand."""
        rank = (numbers.astype(np.uint32) + np.uint32(1)) * np.uint32(2654435761)  # odd, so ranks stay distinct
        mixed = (rank ^ (rank >> 15)) * np.uint32(2246822519)
        bits = np.stack([mixed >> 29, (mixed >> 26) & 7]).astype(np.int32)
        return cls((1 - 2 * (bits & 1)) << (8 * (bits >> 1)), rank, np.argsort(rank))

    def sketch(self, block: Any) -> Array:
        """Rows x 2, from a float32 array or CSR matrix."""
        sums = np.empty((block.shape[0], 2), np.int32)
        if sparse.issparse(block):
            columns = block.indices.view(
                f"u{block.indices.itemsize}"
            )  # unsigned, so kernels need no check for negatives
            _sparse_sums(block.data, columns, block.indptr, self.rank, self.steps[0], self.steps[1], sums)
        else:
            _dense_sums(block, self.order, self.steps[0], self.steps[1], sums)
        return sums.view(np.uint32) + np.uint32(_START)


def differ(first: Array, second: Array) -> Array:
    """Which rows have sketches that rounding cannot explain."""
    counters = np.ascontiguousarray(first - second + np.uint32(0x80808080)).view(np.uint8).astype(int) - 128
    return np.abs(counters).reshape(-1, 2, 4).sum(axis=2).max(axis=1) > _ROUNDING


@kernel
def _level(value: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    above = np.int32(value > a) + np.int32(value > b) + np.int32(value > c) + np.int32(value > d)
    below = np.int32(value < a) + np.int32(value < b) + np.int32(value < c) + np.int32(value < d)
    return np.int32((_NON_ZERO + above - below) * np.int32(value != 0))


@kernel
def _dense_sums(values: Array, order: Array, first: Array, second: Array, sums: Array) -> None:
    pivots, levels = np.empty(_PIVOTS, np.float32), np.empty(values.shape[1], np.int32)
    for row in range(len(values)):
        own, n = values[row], 0
        pivots[:] = 0
        for column in order:
            if abs(own[column]) > 0:
                pivots[n] = own[column]
                n += 1
                if n == _PIVOTS:
                    break
        a, b, c, d = pivots
        for i in range(len(own)):  # in a loop of their own, which vectorises twice as well
            levels[i] = _level(own[i], a, b, c, d)
        one, two = np.int32(0), np.int32(0)
        for i in range(len(own)):
            one, two = np.int32(one + levels[i] * first[i]), np.int32(two + levels[i] * second[i])
        sums[row, 0], sums[row, 1] = one, two


@kernel
def _sparse_sums(
    data: Array, indices: Array, indptr: Array, rank: Array, first: Array, second: Array, sums: Array
) -> None:
    pivots, ranks = np.empty(_PIVOTS, np.float32), np.empty(_PIVOTS, np.int64)
    for row in range(len(sums)):
        own, columns = data[indptr[row] : indptr[row + 1]], indices[indptr[row] : indptr[row + 1]]
        pivots[:], ranks[:], last, limit = 0, 2**32, 0, 2**32
        for i in range(len(own)):
            if rank[columns[i]] < limit and abs(own[i]) > 0:
                pivots[last], ranks[last] = own[i], rank[columns[i]]
                last = int(ranks.argmax())
                limit = ranks[last]
        a, b, c, d = pivots
        one, two = np.int32(0), np.int32(0)
        for i in range(len(own)):
            level = _level(own[i], a, b, c, d)
            one, two = np.int32(one + level * first[columns[i]]), np.int32(two + level * second[columns[i]])
        sums[row, 0], sums[row, 1] = one, two
