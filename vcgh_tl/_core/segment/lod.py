"""LOD scores: log10 likelihood ratios against neutral.

For ternary calls it is that of Geng et al. (2007). With `k` hits among `n` genes, against a background rate `t`:

    LOD = k log10((k / n) / t) + (n - k) log10((1 - k / n) / (1 - t))

For ratios it is that of the window's best level against 0, which is `z**2 / (2 ln 10)`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from ..kernels import Array, kernel
from .evidence import Evidence

_PRIOR_CALLS = 10  # a window's rate among the references is shrunk towards the genome's, as if by so many calls


@dataclass(frozen=True)
class Counts:
    """Running counts along each row's genes, from 0: of induced, repressed and known calls (3 x rows x genes + 1)."""

    running: Array

    @classmethod
    def of(cls, calls: Array) -> "Counts":
        """Count calls: positive, negative, 0 or NaN."""
        running = np.empty((3, len(calls), calls.shape[1] + 1), np.int32)
        _running_counts(calls, running)
        return cls(running)

    def within(self, rows: Array, first: Array, stop: Array) -> Array:
        """The three counts (3 x windows) in windows of given rows."""
        return self.running[:, rows, stop] - self.running[:, rows, first]

    def genome_rates(self) -> Array:
        """The share of each row's calls that are induced, and repressed (2 x rows)."""
        return self.running[:2, :, -1] / np.maximum(self.running[2, :, -1], 1)

    def pooled_rates(self, first: Array, stop: Array) -> Array:
        """The rates (2 x windows) over all rows together. They are never 0 or 1."""
        total = self.running.sum(axis=1)
        genome = (total[:2, -1:] + 1) / (total[2, -1] + 2)
        inside = total[:, stop] - total[:, first]
        return (inside[:2] + _PRIOR_CALLS * genome) / (inside[2] + _PRIOR_CALLS)


@kernel
def _running_counts(calls: Array, running: Array) -> None:
    for row in range(len(calls)):
        up, down, known = 0, 0, 0
        running[0, row, 0] = running[1, row, 0] = running[2, row, 0] = 0
        for gene in range(calls.shape[1]):
            call = calls[row, gene]
            up += call > 0
            down += call < 0
            known += call == call
            running[0, row, gene + 1], running[1, row, gene + 1], running[2, row, gene + 1] = up, down, known


def ratio_lods(windows: Evidence) -> Array:
    """The gain and the loss LOD, stacked. The one that the window speaks against is 0."""
    z = windows.z
    return np.stack([np.maximum(z, 0), np.minimum(z, 0)]) ** 2 / np.float32(2 * np.log(10))


def z_of(lods: Array) -> Array:
    """The z-scores that have these likelihood ratios."""
    return np.sqrt(2 * np.log(10) * lods.astype(float))


def lod(hits: Array, n: Array, rate: Array) -> Array:
    """The log10 odds of `hits` in `n` at their own rate against `rate`; 0 unless their own is higher."""
    hits, n, rate = np.broadcast_arrays(hits, n, rate)
    scores = np.empty(hits.shape, np.float32)
    logs = _logs(rate.ravel())
    _score_all(hits.ravel(), n.ravel(), *logs, _xlog10x(int(n.max(initial=0))), scores.reshape(-1))
    return scores


class WindowScan:
    """The LOD of one window per gene, the same windows in every row."""

    def __init__(self, first: Array, stop: Array, window_rates: Array | None) -> None:
        self._first, self._stop = first, stop
        self._table = _xlog10x(int((stop - first).max()))
        self._logs = None if window_rates is None else [_logs(rate) for rate in window_rates]

    def __call__(self, counts: Counts, side: int, out: Array) -> None:
        """Write the gain (`side` 0) or loss (1) scores. With no window rates, each row's genome is its background."""
        logs = self._logs[side] if self._logs else _logs(counts.genome_rates()[side])
        hits, known = counts.running[side], counts.running[2]
        _scan(hits, known, self._first, self._stop, *logs, self._logs is None, self._table, out)


def _logs(rate: Array) -> tuple[Array, Array, Array]:
    # A rate of 0 or 1 cannot be exceeded by a window of the same genome, so its logarithm is never used.
    safe = np.clip(rate, 1e-300, 1 - 1e-16)
    return np.array(rate, float), np.log10(safe), np.log10(1 - safe)


def _xlog10x(largest: int) -> Array:
    counts = np.arange(largest + 1.0)
    return xlogy(counts, counts) / np.log(10)


@kernel
def _score(k: Any, n: Any, rate: float, log_rate: float, log_rest: float, table: Array) -> float:
    hits, rest, size = np.uint32(k), np.uint32(n - k), np.uint32(n)
    value = table[hits] + table[rest] - table[size] - k * log_rate - (n - k) * log_rest
    return max(value, 0.0) * (k > n * rate)


@kernel
def _score_all(hits: Array, n: Array, rate: Array, log_rate: Array, log_rest: Array, table: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = _score(np.int64(hits[i]), np.int64(n[i]), rate[i], log_rate[i], log_rest[i], table)


@kernel
def _scan(
    hits: Array,
    known: Array,
    first: Array,
    stop: Array,
    rate: Array,
    log_rate: Array,
    log_rest: Array,
    by_row: bool,
    table: Array,
    out: Array,
) -> None:
    width = len(table) - 1
    full = np.empty(width + 1, np.float32)  # with one rate, whole windows have only so many scores
    for row in range(len(out)):
        for k in range(width + 1 if by_row else 0):
            full[k] = _score(k, width, rate[row], log_rate[row], log_rest[row], table)
        for gene in range(len(first)):
            k = hits[row, stop[gene]] - hits[row, first[gene]]
            n = known[row, stop[gene]] - known[row, first[gene]]
            if not by_row:
                out[row, gene] = _score(k, n, rate[gene], log_rate[gene], log_rest[gene], table)
            elif n == width:
                out[row, gene] = full[np.uint32(k)]
            else:
                out[row, gene] = _score(k, n, rate[row], log_rate[row], log_rest[row], table)
