"""Ternary calls that the user made."""

import numpy as np
from anndata import AnnData

from .. import _blocks
from .._core.kernels import Array


def own_calls(adata: AnnData, layer: str) -> Array:
    """A layer of -1, 0, +1 and NaN."""
    matrix = _blocks.matrix_of(adata, layer)
    _blocks.check_size(matrix.shape, "A layer of calls", "Pool the rows first.")
    calls = _blocks.as_dense(_blocks.take_rows(matrix, np.arange(matrix.shape[0])))
    if (wrong := (np.abs(calls) != 1) & (calls != 0) & ~np.isnan(calls)).any():
        raise ValueError(f"Layer {layer!r} must hold only -1, 0, +1 and NaN, but has {calls[wrong][0]:g}.")
    return calls
