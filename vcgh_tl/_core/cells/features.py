"""One pass over a cell's non-zero values gives all that is needed of it: its loci, and what kind of cell it is."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..kernels import Array, kernel
from ..layout import labels_of

_TYPING_GENES = 1500
_SATURATION = 4.0  # times a gene's usual level: a burst, or one cell type's marker, counts for little more


@dataclass(frozen=True)
class Features:
    """For each column of the matrix: its weight, its locus, and its place among the genes that tell cell types apart.

    Columns that are not used have weight 0, and point at a spare last locus and place.
    """

    weight: Array
    locus: Array
    place: Array

    @classmethod
    def of(cls, usual: Array, unit: float, columns: Array, gene_edges: Array, locus_edges: Array) -> "Features":
        """From each column's `usual` share, and the runs of `columns` that make genes and loci."""
        gene = labels_of(gene_edges)
        typing = np.sort(np.argsort(-np.bincount(gene, usual[columns]), kind="stable")[:_TYPING_GENES])
        place_of_gene = np.full(len(gene_edges) - 1, len(typing))
        place_of_gene[typing] = np.arange(len(typing))
        # One more than there are columns, so that the spare locus and place always exist.
        weight = np.zeros(len(usual) + 1, np.float32)
        locus, place = (np.full(len(weight), spare, np.uint32) for spare in (len(locus_edges) - 1, len(typing)))
        weight[columns] = 1 / (usual[columns] + unit)
        locus[columns], place[columns] = labels_of(locus_edges)[gene], place_of_gene[gene]
        return cls(weight, locus, place)

    def __call__(self, block: sparse.csr_array) -> tuple[Array, Array, Array]:
        """From linear values: cells x loci, cells x typing genes, and the number of genes that each cell detects."""
        loci = np.zeros((block.shape[0], int(self.locus.max()) + 1))
        typing = np.zeros((block.shape[0], int(self.place.max()) + 1), np.float32)
        detected = np.zeros(block.shape[0], np.int32)
        _features(*_buffers(block), self.weight, self.locus, self.place, loci, typing, detected)
        typing[:, -1] = 0
        return loci[:, :-1].astype(np.float32), typing, detected


def _buffers(block: sparse.csr_array) -> tuple[Array, Array, Array]:
    return block.data, block.indices.astype(np.int32, copy=False).view(np.uint32), block.indptr.astype(np.uint64)


@kernel
def _total(values: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] if 0 < values[i] < np.inf else 0.0
    return total


@kernel
def _features(
    data: Array,
    indices: Array,
    indptr: Array,
    weight: Array,
    locus: Array,
    place: Array,
    loci: Array,
    typing: Array,
    detected: Array,
) -> None:
    for row in range(len(loci)):
        values, columns = data[indptr[row] : indptr[row + 1]], indices[indptr[row] : indptr[row + 1]]
        scale, n = np.float32(1 / max(_total(values), 1e-30)), 0
        for i in range(len(values)):
            if 0 < values[i] < np.inf:
                level = values[i] * scale * weight[columns[i]]
                level = level / (np.float32(1) + level * np.float32(1 / _SATURATION))
                loci[row, locus[columns[i]]] += level
                typing[row, place[columns[i]]] += level
                n += 1
        detected[row] = n


def mean_shares(block: sparse.csr_array, groups: Array, cap: Array | None = None) -> Array:
    """Groups x columns: the mean share of a cell's total, each share limited to `cap`. Group -1 is skipped."""
    sums = np.zeros((groups.max() + 1, block.shape[1]))
    cap = np.ones(block.shape[1], np.float32) if cap is None else cap.astype(np.float32)
    _add_shares(*_buffers(block), groups.astype(np.int64), cap, sums)
    return (sums / np.maximum(np.bincount(groups + 1)[1:], 1)[:, None]).astype(np.float32)


@kernel
def _add_shares(data: Array, indices: Array, indptr: Array, groups: Array, cap: Array, sums: Array) -> None:
    for row in range(len(groups)):
        if groups[row] < 0:
            continue
        values, columns = data[indptr[row] : indptr[row + 1]], indices[indptr[row] : indptr[row + 1]]
        scale, target = np.float32(1 / max(_total(values), 1e-30)), sums[groups[row]]
        for i in range(len(values)):
            if 0 < values[i] < np.inf:
                target[columns[i]] += min(values[i] * scale, cap[columns[i]])
