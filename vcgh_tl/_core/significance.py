"""P-values for windows that were chosen for their score.

The null repeats the choice: on chromosomes rebuilt from shuffled runs of residuals, it finds the best window of any
place and length. Runs keep the co-expression of neighbours. Extreme-value theory carries the tail beyond the draws.
"""

from dataclasses import dataclass

import numpy as np

from .kernels import Array, kernel
from .layout import Layout

_RUN = 40  # genes
_DRAWS = 24  # genomes
_GROWTH = 1.3  # from one window length to the next


def window_scores(sums: Array, precisions: Array, n_bins: Array, chromosome_bins: Array) -> Array:
    """The log-likelihood ratio of a shift, less the log of the number of places that a window so long could have."""
    return 0.5 * sums**2 / np.maximum(precisions, 1e-9) - np.log(chromosome_bins / n_bins)


@dataclass(frozen=True)
class Null:
    """A Gumbel distribution of a chromosome's best score."""

    location: float
    scale: float

    def pvalues(self, scores: Array) -> Array:
        """The chance that a chromosome with no event has a window that scores as high."""
        return -np.expm1(-np.exp(np.minimum((self.location - scores) / self.scale, 50)))


def fit_null(errors: Array, precisions: Array, layout: Layout, rng: np.random.Generator) -> Null:
    """Fit the null to rows x bins of what copy number leaves unexplained."""
    pool = (errors * np.sqrt(precisions))[precisions > 0]
    pool = pool if len(pool) else np.zeros(1, np.float32)
    run = layout.bins_in(_RUN)
    n_runs = -(-layout.n_bins // run)
    n_draws = max(_DRAWS, 500 // (len(layout.chromosome_bins) - 1))
    picks = rng.integers(len(pool), size=(n_draws, n_runs, 1)) + np.arange(run)
    noise = pool.take(picks, mode="wrap") * rng.choice(np.float32([-1, 1]), size=(n_draws, n_runs, 1))
    best = np.empty((n_draws, len(layout.chromosome_bins) - 1))
    _best_windows(noise.reshape(n_draws, -1), layout.chromosome_bins, best)
    median, top = np.quantile(best, [0.5, 0.9])
    tail = best[best >= top]
    # Gaussian noise has scale 1. Residuals can show a heavier tail, but a lighter one is only an effect of the fit.
    scale = max(1.0, float(tail.mean() - top))
    return Null(max(median - 0.37 * scale, top - 2.25 * scale), scale)


@kernel
def _best_windows(noise: Array, edges: Array, best: Array) -> None:
    running = np.zeros(noise.shape[1] + 1)
    for row in range(len(noise)):
        for b in range(noise.shape[1]):
            running[b + 1] = running[b] + noise[row, b]
        for chromosome in range(len(edges) - 1):
            first, size = edges[chromosome], edges[chromosome + 1] - edges[chromosome]
            top, length = -np.inf, 0
            while length < size:
                length = min(size, max(length + 1, int(length * _GROWTH)))
                largest = 0.0
                for b in range(first, first + size - length + 1):
                    largest = max(largest, abs(running[b + length] - running[b]))
                top = max(top, 0.5 * largest**2 / length - np.log(size / length))
            best[row, chromosome] = top
