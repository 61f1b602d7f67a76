"""P-values for windows that were chosen for their score.

Two things make a window look better than it is. Its genes may be co-expressed: the cohort shows how much they vary
together, and the window's z-score is scaled by that. And it is the best of many: the null repeats the search, over
every place and length, on chromosomes of pure noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from ..kernels import Array, kernel
from ..layout import Layout
from ..runs import Runs

_LONG = 5  # neighbourhoods; a longer segment is no accident of co-expression
_CERTAIN = 30  # nor is one whose squared z-score is higher
_PRIOR_ROWS = 10  # a window's variance is shrunk towards that of all windows, as if by so many rows
_PRIOR_ROWS_PER_NEIGHBOURHOOD = 3  # long windows average over many, and so differ little
_ROUNDS = 2
_CHROMOSOMES = 1000  # drawn for the null
_GROWTH = 1.3  # from one window length to the next


def window_z(means: Array, precisions: Array, windows: Runs) -> Array:
    """The z-score of runs of bins, as if the bins were independent."""
    return windows.sums(means * precisions) / np.sqrt(np.maximum(windows.sums(precisions), 1e-9), dtype=float)


@dataclass(frozen=True)
class Coexpression:
    """Running sums, for each lag, of the covariance of bins' standardised noise (lags x bins + 1)."""

    running: Array
    n_rows: int
    fitted: float  # means that were subtracted, per bin

    @classmethod
    def of(cls, errors: Array, n_lags: int, n_means: int) -> "Coexpression":
        """Measure it on rows x bins."""
        n_bins = errors.shape[1]
        products = np.zeros((min(n_lags, n_bins), n_bins + 1))
        for lag, row in enumerate(products):
            row[1 + lag :] = np.einsum("ij,ij->j", errors[:, lag:], errors[:, : n_bins - lag])
        return cls(np.cumsum(products, axis=1) / max(len(errors), 1), len(errors), n_means / max(errors.size, 1))

    def variances(self, first: Array, stop: Array) -> tuple[Array, Array]:
        """The variance of `window_z` under the null: at each window's own place, and for its length anywhere."""
        local, typical = np.zeros((2, len(first)))
        for lag, running in enumerate(self.running):
            start, pairs = np.minimum(first + lag, stop), 2 if lag else 1
            local += pairs * (running[stop] - running[start])
            typical += pairs * (stop - start) * running[-1] / (len(running) - 1)
        # Subtracting a mean takes a little from the covariance of every pair of bins under it.
        lost = np.minimum(self.fitted * np.minimum(stop - first, 2 * len(self.running) - 1), 0.5)
        divisor = (stop - first) * (1 - lost)
        return local / divisor, np.maximum(typical / divisor, 1)


def fit_coexpression(means: Array, precisions: Array, segments: Runs, layout: Layout) -> Coexpression:
    """Measure the noise of some rows. Short, weak segments stay in it, since chance ones are what it must show."""
    _, first, stop = segments
    levels = segments.sums(means * precisions) / np.maximum(segments.sums(precisions), 1e-9)

    def without(removed: Array) -> Coexpression:
        errors = means - np.repeat(levels * removed, stop - first).reshape(means.shape)
        return Coexpression.of(
            errors * np.sqrt(precisions), layout.neighbourhood // layout.bin_size + 1, int(removed.sum())
        )

    long = (stop - first) * layout.bin_size > _LONG * layout.neighbourhood
    noise, squares = without(np.ones_like(long)), window_z(means, precisions, segments) ** 2
    for _ in range(_ROUNDS):
        noise = without(long | (squares > _CERTAIN * np.maximum(*noise.variances(first, stop))))
    return noise


def pvalues(
    z: Array, first: Array, stop: Array, noise: Coexpression, layout: Layout, rng: np.random.Generator
) -> Array:
    """The chance that a chromosome with no event has a window as striking as each of these runs of bins."""
    local, typical = noise.variances(first, stop)
    prior = _PRIOR_ROWS + _PRIOR_ROWS_PER_NEIGHBOURHOOD * layout.bin_size * (stop - first) / layout.neighbourhood
    freedom = noise.n_rows + prior
    variance = np.maximum((noise.n_rows * local + prior * typical) / freedom, typical)
    normal = ndtri(np.maximum(stdtr(freedom, -np.abs(z) / np.sqrt(variance)), 1e-300))
    edges = layout.chromosome_bins
    sizes = np.diff(edges)[np.searchsorted(edges, first, "right") - 1]
    scores = 0.5 * normal**2 - np.log(sizes / (stop - first))
    # The best score has a Gumbel tail of scale 1, which carries the null far beyond the draws.
    location = np.quantile(_best_null_scores(layout, rng), 0.9) + np.log(0.1)
    return -np.expm1(-np.exp(np.minimum(location - scores, 50)))


def _best_null_scores(layout: Layout, rng: np.random.Generator) -> Array:
    edges = layout.chromosome_bins
    best = np.empty((-(-_CHROMOSOMES // (len(edges) - 1)), len(edges) - 1))
    _best_windows(np.cumsum(rng.standard_normal((len(best), layout.n_bins + 1), np.float32), axis=1), edges, best)
    return best


@kernel
def _best_windows(running: Array, edges: Array, best: Array) -> None:
    for row in range(len(running)):
        for chromosome in range(len(edges) - 1):
            sums = running[row, edges[chromosome] : edges[chromosome + 1] + 1]
            size, length, top = len(sums) - 1, 0, -np.inf
            while length < size:
                length = min(size, max(length + 1, int(length * _GROWTH)))
                largest, ends = np.float32(0), sums[length:]
                for b in range(len(ends)):
                    largest = max(largest, abs(ends[b] - sums[b]))
                top = max(top, 0.5 * largest**2 / length - np.log(size / length))
            best[row, chromosome] = top
