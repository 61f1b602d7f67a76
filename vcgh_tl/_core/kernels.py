"""Compiled loops, and the threads that run them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import RLock
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# Sums may be reordered so that they vectorise, but NaN must keep its meaning: a missing value.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}
_BLAS_LOCK = RLock()


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL. numba's own parallel layer is unsafe across threads and forks."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the install nor the home folder can hold the cache
        return cast(Function, numba.njit(**_OPTIONS)(function))


def n_threads() -> int:
    """The cores that this process may use, or `NUMBA_NUM_THREADS`."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map `function` over `items`, keeping their order."""
    items = list(items)
    if min(len(items), n_threads()) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(n_threads()) as pool:
        return list(pool.map(function, items))


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread. Between small products its idle threads spin, and take the cores from ours."""
    # The limit is the whole process's, so two fits at once would restore each other's.
    with _BLAS_LOCK, _libraries().limit(limits=1, user_api="blas"):
        yield


def row_blocks(n_rows: int, size: int = 16) -> list[slice]:
    """Consecutive slices that cover `n_rows`."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def nan_median(values: Array) -> Array:
    """The median of each row, leaving NaN out: many times faster than `np.nanmedian`, since the sort vectorises."""
    ordered = np.array(values, order="C")
    ordered.sort(axis=1)
    n = ordered.shape[1] - np.count_nonzero(np.isnan(ordered), axis=1)
    rows = np.arange(len(ordered))
    return (ordered[rows, np.maximum(n - 1, 0) // 2] + ordered[rows, n // 2]) / 2


def histograms(values: Array, weights: Array, centres: Array) -> Array:
    """A weighted histogram of each row, on evenly spaced `centres`."""
    counts = np.zeros((len(values), len(centres)), np.float32)
    places = np.ascontiguousarray((values - centres[0]) / (centres[1] - centres[0]) + 0.5, np.float32)
    _count(places, weights.astype(np.float32), counts)
    return counts


@kernel
def _count(places: Array, weights: Array, counts: Array) -> None:
    for row in range(len(places)):
        for i in range(places.shape[1]):
            if 0 <= places[row, i] < counts.shape[1]:
                counts[row, int(places[row, i])] += weights[i]


def products(rows: Array, patterns: Array) -> Array:
    """`rows @ patterns.T`, with rounding that does not depend on how many rows there are, as BLAS's does."""
    out = np.empty((len(rows), len(patterns)), np.float32)
    _products(np.ascontiguousarray(rows, np.float32), np.ascontiguousarray(patterns, np.float32), out)
    return out


@kernel
def _products(rows: Array, patterns: Array, out: Array) -> None:
    for row in range(len(rows)):
        for k in range(len(patterns)):
            total = np.float32(0)
            for i in range(rows.shape[1]):
                total += rows[row, i] * patterns[k, i]
            out[row, k] = total
