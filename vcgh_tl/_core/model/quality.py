"""Whether a row can show copy number."""

from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..layout import Layout
from ..segment.significance import Null
from .sex import UNKNOWN

GRADES = ["good", "poor", "failed"]
# Each finding, with the quality that it means.
FINDINGS = {
    "": "good",
    "too noisy to show a change of one arm": "poor",
    "too few reads": "poor",
    "most genes are missing or have one value": "failed",
    "the values do not resemble gene expression": "failed",
}
GOOD, NOISY, SHALLOW, EMPTY, UNLIKE = range(len(FINDINGS))
LEAST_LIKENESS = 0.25  # real samples of any tissue and platform correlate with the atlas at 0.5 or more
_VISIBLE = 0.58  # log2: one copy gained
_MARGINS = 2.5  # half-widths of its interval: a change of this size is significant nine times in ten
_FEWEST_READS = 10  # of the median gene: with fewer, counting adds more noise than the tissue has
_SOME_GENES = 3000


class Traits(NamedTuple):
    """For each row: its finding, its sex, and how much it expresses the genes of normal cells (see `purity`)."""

    findings: Array
    sexes: Array
    infiltration: Array

    @classmethod
    def of(cls, findings: Array) -> "Traits":
        """For rows of which nothing else is known."""
        return cls(
            findings.astype(np.int8),
            np.full(len(findings), UNKNOWN, np.int8),
            np.full(len(findings), np.nan, np.float32),
        )


def has_failed(findings: Array) -> Array:
    """Which rows cannot be called at all."""
    return findings >= EMPTY


def check_references(usable: Array, is_reference: Array) -> None:
    """Refuse references of which none can be used."""
    if is_reference.any() and not (usable & is_reference).any():
        raise ValueError("Every reference is empty or failed: most of its genes are missing, or it is not expression.")


def likeness(logs: Array, mean: Array) -> Array:
    """The correlation of each row with the `mean` levels, or 0. Both may have NaN."""
    genes = np.flatnonzero(np.isfinite(mean))
    genes = genes[:: len(genes) // _SOME_GENES + 1]
    own = logs.take(genes, axis=1)
    known = np.isfinite(own)
    x, y = (np.where(known, each, np.float32(0)) for each in (own, mean[genes]))
    n = np.maximum(known.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    x, y = ((each - each.sum(axis=1, keepdims=True) / n) * known for each in (x, y))
    return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1) + np.float32(1e-9))


def is_empty(values: Array, *, are_ratios: bool) -> Array:
    """Which rows of expressed genes are mostly missing, or mostly one value."""
    values = values[:, :: values.shape[1] // _SOME_GENES + 1]
    measured = np.isfinite(values) if are_ratios else values > np.fmin.reduce(values, axis=1, keepdims=True)
    return np.count_nonzero(measured, axis=1) <= 0.25 * values.shape[1]


def judge(precisions: Array, reads: Array, null: Null, layout: Layout) -> Array:
    """The finding for each row that has not failed, from its bins' `precisions` and the `reads` of its median gene."""
    sizes = np.sort(np.diff(layout.arm_edges))
    arm = sizes[np.searchsorted(np.cumsum(sizes), layout.n_genes / 2)]  # as long as that of the median gene
    total = precisions.sum(axis=1, dtype=float) * arm / layout.n_genes + 1e-9
    margins = null.without_places(arm).margins(total, np.array([0]), np.array([arm]))
    return np.select([reads < _FEWEST_READS, _MARGINS * margins > _VISIBLE], [SHALLOW, NOISY], GOOD).astype(np.int8)
