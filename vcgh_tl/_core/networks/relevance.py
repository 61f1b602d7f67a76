"""Which pairs of genes share more information than permuted calls do."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock

import numpy as np

from ..kernels import Array, in_threads
from ..layout import run_edges
from .mutual_information import N_BINS, Edges, PackedCalls, Tile, tiles

MISSING = 2
MOST_EDGES = 10_000_000
_CLASSES = 12


@dataclass(frozen=True)
class Pass:
    """One pass over all pairs: a histogram for each stratum, the highest value, and the pairs that were kept."""

    histograms: Array
    highest: float
    edges: Edges


def all_pairs(calls: Array, parts: list[Tile], thresholds: Array | float, advance: Callable[[int], object]) -> Pass:
    """Scan genes x samples. `thresholds` is one number, or one for each stratum."""
    packed, lock = PackedCalls.of(calls), Lock()
    histograms = np.zeros((max(tile.stratum for tile in parts) + 1, N_BINS), np.int64)
    limits, n_edges = np.broadcast_to(thresholds, len(histograms)), 0

    def scan(tile: Tile) -> tuple[float, Edges]:
        nonlocal n_edges
        if n_edges > 1.5 * MOST_EDGES:  # the pilot's estimate was too low
            raise too_many(n_edges)
        histogram, highest, edges = packed.scan(tile, float(limits[tile.stratum]))
        with lock:
            histograms[tile.stratum] += histogram
            n_edges += len(edges.mi)
            advance(tile.n_pairs)
        return highest, edges

    highest, edges = zip(*in_threads(scan, parts), strict=True)
    return Pass(histograms, max(highest), Edges(*map(np.concatenate, zip(*edges, strict=True))))


def too_many(n_edges: float) -> MemoryError:
    """The refusal of a threshold that keeps too much."""
    return MemoryError(
        f"About {n_edges:,.0f} pairs or more would pass, past the limit of {MOST_EDGES:,} edges. Raise threshold=, "
        "or leave it and fdr= out to keep the strongest."
    )


def _pilot(calls: Array, threshold: float) -> tuple[Array, float]:
    """The values above `threshold` among evenly spaced genes, and how many pairs each stands for."""
    sample = calls[:: min(-(-len(calls) // 500), 20)]
    values = all_pairs(sample, tiles(np.array([0, len(sample)])), threshold, int).edges.mi
    return values, len(calls) * (len(calls) - 1) / (len(sample) * (len(sample) - 1))


def expected_edges(calls: Array, threshold: float) -> float:
    """About how many pairs pass `threshold`, or all of them if there are too few to matter."""
    if (n_pairs := len(calls) * (len(calls) - 1) / 2) <= MOST_EDGES:
        return n_pairs
    values, weight = _pilot(calls, threshold)
    return len(values) * weight


def lowest_threshold(calls: Array) -> float:
    """The threshold that about `MOST_EDGES` pairs pass."""
    if len(calls) * (len(calls) - 1) / 2 <= MOST_EDGES:
        return 0.0
    values, weight = _pilot(calls, -1.0)
    return float(np.sort(values)[-int(0.9 * MOST_EDGES / weight)]) * (1 + 1e-6)


def entropy_classes(entropy: Array) -> Array:
    """The edges of classes of genes that are sorted by entropy. Equal entropies share a class."""
    limits = np.quantile(entropy, np.arange(1, _CLASSES) / _CLASSES)
    return run_edges(np.searchsorted(limits, entropy))


def fdr_thresholds(observed: Array, permuted: Array, fdr: float) -> Array:
    """The threshold of each stratum, by Benjamini and Hochberg on p-values from its own permuted histogram."""
    tails = np.cumsum(permuted[:, ::-1], axis=1)[:, ::-1]
    pvalues = (tails + 1) / (tails[:, :1] + 1)
    # The pairs of a bin share a p-value, so the step-up runs on counts: there are too many pairs to list.
    order = np.argsort(pvalues, axis=None)
    ordered, ranks = pvalues.ravel()[order], np.cumsum(observed.ravel()[order])
    passing = pvalues <= ordered[ordered <= fdr * ranks / ranks[-1]].max(initial=0)
    return np.where(passing.any(axis=1), np.maximum(passing.argmax(axis=1) / (N_BINS - 1) - 2e-9, 0), 1)
