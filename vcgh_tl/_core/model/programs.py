"""Patterns across genes that are not copy number: technical bias, and expression programs."""

from dataclasses import dataclass

import numpy as np

from ..kernels import Array, kernel
from ..layout import Layout, moving_sum

_LONG_RANGE = 501  # genes
_ROWS_PER_PROGRAM = 4


@dataclass(frozen=True)
class Patterns:
    """A row's amount of each pattern is `scorers` times its values, clipped at `limit`."""

    loadings: Array
    scorers: Array
    limit: Array

    def remove(self, values: Array) -> None:
        """Subtract the patterns from each row, in place. A missing value stays missing."""
        _remove(values, self.limit, self.scorers, self.loadings)


@kernel
def _remove(values: Array, limit: Array, scorers: Array, loadings: Array) -> None:
    # A loop, since a matrix product's rounding would depend on how many rows it is given.
    zero = np.float32(0)
    n_rows, n_genes = values.shape
    clipped = np.empty((n_rows, n_genes), np.float32)
    amounts = np.empty((n_rows, len(scorers)), np.float32)
    for row in range(n_rows):
        for gene in range(n_genes):
            value = values[row, gene] if values[row, gene] == values[row, gene] else zero
            value = value if value < limit[gene] else limit[gene]
            clipped[row, gene] = value if value > -limit[gene] else -limit[gene]
    for k in range(len(scorers)):
        for row in range(n_rows):
            amount = zero
            for gene in range(n_genes):
                amount += scorers[k, gene] * clipped[row, gene]
            amounts[row, k] = amount
    for row in range(n_rows):
        for k in range(len(scorers)):
            amount = amounts[row, k]
            for gene in range(n_genes):
                values[row, gene] -= amount * loadings[k, gene]


def _patterns(loadings: Array, scorers: Array, limit: Array) -> Patterns:
    return Patterns(*(np.ascontiguousarray(array, np.float32) for array in (loadings, scorers, limit)))


def row_mean(variance: Array) -> Patterns:
    """The pattern that is the same in every gene: a row's depth."""
    weight = 1 / variance
    return _patterns(np.ones((1, len(weight))), (weight / weight.sum())[None], 3 * np.sqrt(variance))


def fit_technical_bias(covariates: Array, variance: Array, layout: Layout) -> Patterns:
    """Regression on properties of genes, such as GC content.

    Slopes come from the covariates' variation within chromosomes, which copy number mostly does not share.
    """
    covariates = covariates[covariates.std(axis=1) > 1e-6]
    covariates = (covariates - covariates.mean(axis=1, keepdims=True)) / covariates.std(axis=1, keepdims=True)
    weight, edges = 1 / variance, layout.chromosome_edges
    instruments = (
        covariates - moving_sum(covariates * weight, edges, _LONG_RANGE) / moving_sum(weight, edges, _LONG_RANGE)
    ) * weight
    ridge = 10 * weight.mean() * np.eye(len(covariates))  # ten genes' worth, for covariates that barely vary
    return _patterns(
        covariates, np.linalg.solve(instruments @ covariates.T + ridge, instruments), 3 * np.sqrt(variance)
    )


def fit_programs(residuals: Array, variance: Array, most: int) -> tuple[Patterns, Array]:
    """The leading components of centred, complete `residuals`, each shrunk by how little it stands above the rest.

    Also returns each row's leverage: how much its fit owes to itself.
    """
    n_rows, n_genes = residuals.shape
    rank = min(most, n_rows // _ROWS_PER_PROGRAM, n_genes // 50)
    spread = np.sqrt(variance).astype(np.float32)
    scaled = residuals / spread
    np.clip(scaled, -4, 4, out=scaled)
    values, vectors = np.linalg.eigh((scaled @ scaled.T).astype(float))
    values, vectors = np.maximum(values[::-1], 1e-9), vectors[:, ::-1][:, :rank].astype(np.float32)
    kept = np.clip(1 - values[rank : max(n_rows - 1, 1)].mean() / values[:rank], 0, 1)
    scorers = (vectors * (kept / values[:rank]).astype(np.float32)).T @ scaled
    return _patterns(vectors.T @ residuals, scorers / spread, 4 * spread), (vectors**2 @ kept).astype(np.float32)
