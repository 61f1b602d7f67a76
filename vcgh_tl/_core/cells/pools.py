"""Pools of cells that are alike in expression. Position plays no part, so pooling cannot invent an event."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2

from ..kernels import Array, products

_COMPONENTS = 16
_MOST_POOLS = 24
_CELLS_PER_POOL = 40
_FEWEST_CELLS = 5
_DAMPING = 0.01  # units
_DAMPING_PER_POOL = 0.5  # units, shared among its cells


def principal_axes(values: Array, rng: np.random.Generator) -> Array:
    """The leading principal axes (axes x columns), by randomised subspace iteration."""
    centred = values - values.mean(axis=0)
    basis = rng.standard_normal((values.shape[1], min(_COMPONENTS, *values.shape)), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    return np.ascontiguousarray(basis.T)


@dataclass(frozen=True)
class Pools:
    """The centre of each pool, and the stratum (batch, reference or not) whose cells it takes."""

    centres: Array
    strata: Array

    @classmethod
    def fit(cls, scores: Array, strata: Array, rng: np.random.Generator) -> "Pools":
        """Cluster the cells of each stratum."""
        centres = []
        for stratum in np.unique(strata):
            own = scores[strata == stratum].astype(float)
            k = max(
                1,
                min(
                    max(len(own) // _CELLS_PER_POOL, min(len(own) // 15, 4)),
                    int(np.ceil(_MOST_POOLS * len(own) / len(scores))),
                ),
            )
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # empty clusters are dropped below
                found, labels = kmeans2(own, _spread_out(own, k, rng), iter=12, minit="matrix")
            sizes = np.bincount(labels, minlength=k)
            centres.append(found[sizes >= min(_FEWEST_CELLS, sizes.max())])
        return cls(np.vstack(centres), np.repeat(np.unique(strata), [len(found) for found in centres]))

    def assign(self, scores: Array, strata: Array) -> Array:
        """The nearest pool of each cell's stratum, or of any if that has none."""
        closeness = products(scores, self.centres) - 0.5 * (self.centres**2).sum(axis=1)
        return np.argmax(closeness - 1e9 * (strata[:, None] != self.strata), axis=1)


def _spread_out(points: Array, k: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++ seeds: with the best of several tries each, a small distinct population gets its own."""
    norms = (points**2).sum(axis=1)
    seeds, distance = [points[0]], np.maximum(norms - 2 * points @ points[0] + norms[0], 1e-12)
    for _ in range(k - 1):
        tries = rng.choice(len(points), 8, p=distance / distance.sum())
        after = np.clip(norms - 2 * points[tries] @ points.T + norms[tries, None], 1e-12, distance)
        best = after.sum(axis=1).argmin()
        seeds.append(points[tries[best]])
        distance = after[best]
    return np.array(seeds)


def without_batch_effects(shares: Array, sizes: Array, strata: Array, unit: float) -> Array:
    """Pools x genes, less how the references of each pool's batch differ from those of all batches."""
    batch, is_reference = np.divmod(strata, 2)
    batches = np.unique(batch[is_reference == 1])
    if len(batches) < 2:
        return shares
    weights = np.stack([sizes * (strata == 2 * each + 1) for each in batches])
    means = weights @ shares / weights.sum(axis=1, keepdims=True)
    effects = pooled_ratios(means, means.mean(axis=0), weights.sum(axis=1), unit)
    return shares / np.exp2((batch[:, None] == batches).astype(np.float32) @ effects)


def pooled_ratios(shares: Array, expected: Array, n_cells: Array, unit: float) -> Array:
    """Log2 of pools' mean `shares` over what is `expected`, damped where a pool holds few molecules of a gene.

    `unit` is the mean share of the genes that a typical cell detects.
    """
    damping = (unit * (_DAMPING + _DAMPING_PER_POOL / np.maximum(n_cells, 1)))[:, None]
    return np.log2((shares + damping) / (expected + damping)).astype(np.float32)
