"""A number for each row that depends on its values alone: not on its name, its place, or how it is stored."""

from typing import Any

import numpy as np
from scipy import sparse

from .kernels import Array, kernel


def row_keys(column_keys: Array, block: Any) -> list[Array]:
    """Hash the rows of a float32 array or CSR matrix, whose columns go by `column_keys` (uint32)."""
    keys = np.empty(block.shape[0], np.uint64)
    if sparse.issparse(block):
        columns = block.indices.view(f"u{block.indices.itemsize}")  # so that the kernel needs no check for negatives
        _sparse_keys(block.data, columns, block.indptr, column_keys, keys)
    else:
        _dense_keys(block, column_keys, keys)
    return [keys]


@kernel
def _term(value: Any, bits: Any, column_key: Any) -> Any:
    return np.uint64(bits) * np.uint64(column_key) * np.uint64(abs(value) > 0)


@kernel
def _dense_keys(values: Array, column_keys: Array, keys: Array) -> None:
    for row in range(len(keys)):
        own, bits, total = values[row], values[row].view(np.uint32), np.uint64(0)
        for i in range(len(own)):
            total += _term(own[i], bits[i], column_keys[i])
        keys[row] = total


@kernel
def _sparse_keys(data: Array, indices: Array, indptr: Array, column_keys: Array, keys: Array) -> None:
    for row in range(len(keys)):
        own, columns = data[indptr[row] : indptr[row + 1]], indices[indptr[row] : indptr[row + 1]]
        bits, total = own.view(np.uint32), np.uint64(0)
        for i in range(len(own)):
            total += _term(own[i], bits[i], column_keys[columns[i]])
        keys[row] = total
