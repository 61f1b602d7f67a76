"""What the genes of each bin say about its copy number."""

import numpy as np

from ..kernels import Array, kernel
from ..layout import Layout
from ..model.gene_model import GeneModel

_OUTLIER = 3.0  # noise units
_LEAST_DISPERSION = 0.02
_CORRELATION_REACH = 10  # genes; values further apart than this share little noise


def bin_evidence(ratios: Array, track: Array, genes: GeneModel, layout: Layout) -> tuple[Array, Array]:
    """Each bin's estimate of copy number and its precision. Genes far from the current `track` are pulled in."""
    means, precisions = np.empty((2, len(ratios), layout.n_bins), np.float32)
    scale = (1 / genes.response).astype(np.float32)
    limit = (_OUTLIER * genes.noise * scale).astype(np.float32)
    edges = layout.bin_edges.astype(np.uint32)
    _bin_evidence(
        ratios, track, scale, limit, genes.weight.astype(np.float32), layout.bin_of_gene, edges, means, precisions
    )
    return means, precisions


@kernel
def _bin_evidence(
    ratios: Array,
    track: Array,
    scale: Array,
    limit: Array,
    weight: Array,
    bins: Array,
    edges: Array,
    means: Array,
    precisions: Array,
) -> None:
    zero = np.float32(0)
    current = np.empty(len(scale), np.float32)
    terms, weights = np.empty(len(scale), np.float32), np.empty(len(scale), np.float32)
    for row in range(len(ratios)):
        for gene in range(len(scale)):
            current[gene] = track[row, bins[gene]]
        values = ratios[row]
        for gene in range(len(scale)):
            gap = values[gene] * scale[gene] - current[gene]
            known = gap == gap
            gap = gap if gap < limit[gene] else limit[gene]
            gap = gap if gap > -limit[gene] else -limit[gene]
            weights[gene] = weight[gene] if known else zero
            terms[gene] = weights[gene] * gap
        for b in range(len(edges) - 1):
            total, precision, gene = zero, zero, edges[b]
            while gene < edges[b + 1]:
                total += terms[gene]
                precision += weights[gene]
                gene += np.uint32(1)
            means[row, b] = track[row, b] + total / (precision + np.float32(1e-12))
            precisions[row, b] = precision


def add_track(values: Array, track: Array, response: Array, layout: Layout) -> None:
    """Add the expression that `track` causes, in place."""
    _add_track(values, track, response, layout.bin_of_gene)


@kernel
def _add_track(values: Array, track: Array, response: Array, bins: Array) -> None:
    for row in range(len(values)):
        for gene in range(len(response)):
            values[row, gene] += track[row, bins[gene]] * response[gene]


def row_evidence(ratios: Array, track: Array, genes: GeneModel, layout: Layout) -> tuple[Array, Array]:
    """`bin_evidence`, with the precisions scaled to each row's own noise."""
    means, precisions = bin_evidence(ratios, track, genes, layout)
    precisions /= _dispersion(means, precisions, layout)
    return means, precisions


def _dispersion(means: Array, precisions: Array, layout: Layout) -> Array:
    """How much noisier each row is than its precisions say, from the steps between nearby bins."""
    lag = max(1, _CORRELATION_REACH // layout.bin_size)
    if layout.n_bins <= lag:
        return np.ones((len(means), 1), np.float32)
    near, far = precisions[:, lag:], precisions[:, :-lag]
    joint = near * far / (near + far + np.float32(1e-12))
    steps = np.abs(means[:, lag:] - means[:, :-lag]) * np.sqrt(joint)
    typical = steps.sum(axis=1) / np.maximum(np.count_nonzero(joint, axis=1), 1)
    return np.maximum(np.pi / 2 * typical**2, _LEAST_DISPERSION).astype(np.float32)[:, None]
