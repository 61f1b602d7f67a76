"""Compiled loops, and the threads that run them."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# Sums may be reordered so that they vectorise, but NaN must keep its meaning: a missing value.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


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
    with ThreadPoolExecutor(n_threads()) as pool:
        return list(pool.map(function, items))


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
