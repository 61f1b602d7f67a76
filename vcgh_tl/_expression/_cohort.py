"""A matrix of expression, and the sample of its rows that fits look at."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from anndata import AnnData

from .. import _blocks, _rows, _state
from .._core.kernels import Array
from .._core.model import scales
from .._core.model.gene_model import GeneModel
from ._describe import Mode, check_profile_scale, describe

FIT_ROWS = 96


@dataclass(frozen=True)
class Cohort:
    """A matrix, and the rows of it that fits look at."""

    matrix: Any
    order: Array  # all rows, as fits prefer them
    rows: Array
    sample: Any
    is_reference: Array  # of the sample's rows
    profile: Array | None
    scale: scales.Scale
    floor: float | None


@dataclass(frozen=True)
class Ratios:
    """Rows x `var`, with what a scan needs to know about each column and row."""

    values: Array
    genes: GeneModel
    callable: Array
    inflation: float = 1.0  # see `Correction`


def read_cohort(adata: AnnData, settings: _state.ReadsExpression) -> tuple[Cohort, Mode]:
    """The values that `settings` point to, with a sample of their rows."""
    matrix = _blocks.matrix_of(adata, settings.layer)
    is_reference = _rows.reference_mask(adata, settings.reference_key, settings.reference_cat)
    order = _rows.hash_order(adata.obs_names, settings.rng)
    rows = _rows.fit_rows(order, is_reference, FIT_ROWS)
    sample = _blocks.take_rows(matrix, rows)
    scale, mode = describe(adata, sample, layer=settings.layer, scale=settings.scale, mode=settings.mode)
    if settings.floor is not None and scale == "log_ratio":
        raise ValueError("floor applies to intensities, but the values are log ratios. Leave it out.")
    if settings.reference is not None:
        check_profile_scale(settings.reference, scale)
    return Cohort(matrix, order, rows, sample, is_reference[rows], settings.reference, scale, settings.floor), mode


def sample_logs(cohort: Cohort, *, always_pad: bool) -> tuple[scales.LogTransform, Array, Array]:
    """The transform, the sample's log2 values with an outside profile as a last row, and which are references."""
    values, is_reference = _blocks.as_dense(cohort.sample), cohort.is_reference
    transform = scales.LogTransform.fit(values, cohort.scale, cohort.floor, always_pad=always_pad)
    if cohort.profile is not None:
        values, is_reference = np.vstack([values, cohort.profile]), np.r_[is_reference, True]
    return transform, transform(values), is_reference


def check_comparable(usable: Array, is_reference: Array, scale: scales.Scale) -> None:
    """Refuse rows that have nothing to be compared with."""
    if is_reference.any() and not (usable & is_reference).any():
        raise ValueError("Every reference is empty or failed: most of its genes are missing or have one value.")
    if usable.sum() < (1 if scale == "log_ratio" else 2):
        raise ValueError(
            f"There {'is one usable sample' if usable.any() else 'is no usable sample'} and nothing to compare it "
            "with. Add normal samples, pass a profile as reference=, or pass log2 ratios with scale='log_ratio'."
        )
