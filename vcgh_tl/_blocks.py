"""Blocks of rows from any kind of matrix: dense or sparse, in memory, on disk or in Dask."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from anndata import AnnData
from anndata.abc import CSCDataset, CSRDataset
from scipy import sparse

from ._core.kernels import Array, in_threads, n_threads, row_blocks
from ._logging import progress

DENSE_BLOCK = 2**19  # values: a block and its temporaries stay in the cache
SPARSE_BLOCK = 1024  # rows
MOST_VALUES = 500_000_000  # 2 GB of float32
_BLOCKS_PER_READ = 16
# The values that are read only to fingerprint a matrix. A dense one in memory is quick enough to be read whole.
_RECORDED_FROM_DISK = 2**25
_CHECKED_FROM_DISK = 2**20
_RECORDED_SPARSE = 2**23

BlockFunction = Callable[[Any], Sequence[Array]]


def matrix_of(adata: AnnData, layer: str | None) -> Any:
    """`X` or a layer, in a form whose rows can be read."""
    if layer is not None and layer not in adata.layers:
        raise KeyError(f"There is no layer {layer!r}. The layers are {[name for name in adata.layers if name]}.")
    matrix = adata.X if layer is None else adata.layers[layer]
    if matrix is None or 0 in adata.shape:
        raise ValueError(f"There are no values to read: the object is {adata.n_obs} x {adata.n_vars}, or has no X.")
    if isinstance(matrix, CSCDataset):
        matrix = matrix.to_memory()
    return matrix.tocsr() if sparse.issparse(matrix) else matrix


def as_dense(block: Any) -> Array:
    """A float32 array. It may share memory with `block`, so it must not be changed."""
    return np.ascontiguousarray(block.toarray() if sparse.issparse(block) else block, np.float32)


def as_sparse(block: Any) -> sparse.csr_array:
    """A float32 CSR array. It may share buffers with `block`, so they must not be written to."""
    block = _slice(block.tocsr(), slice(0, block.shape[0])) if sparse.issparse(block) else sparse.csr_array(block)
    block.data = block.data.astype(np.float32, copy=False)
    return block


def count_detected(block: sparse.csr_array) -> Array:
    """The number of positive values in each row."""
    stray = np.flatnonzero(~((block.data > 0) & (block.data < np.inf)))
    return np.diff(block.indptr) - np.diff(np.searchsorted(stray, block.indptr))


def take_rows(matrix: Any, rows: Array) -> Any:
    """Distinct `rows` in the order given, in memory."""
    if _in_memory(matrix):
        return matrix[rows]
    order = np.argsort(rows)
    taken = matrix[rows[order]]
    taken = taken.compute() if _is_dask(taken) else taken
    return (taken.tocsr() if sparse.issparse(taken) else taken)[np.argsort(order)]


def map_rows(function: BlockFunction, matrix: Any, outputs: Sequence[Array], *, dense: bool, label: str) -> None:
    """Fill the rows of `outputs` with what `function` returns for blocks of the rows of `matrix`."""
    size = max(1, DENSE_BLOCK // matrix.shape[1]) if dense else SPARSE_BLOCK
    convert = as_dense if dense else as_sparse

    def write(rows: slice, results: Sequence[Array]) -> None:
        for output, result in zip(outputs, results, strict=True):
            output[rows] = result
        bar.update(rows.stop - rows.start)

    def run(rows: slice, chunk: Any, offset: int) -> None:
        write(slice(rows.start + offset, rows.stop + offset), function(convert(_slice(chunk, rows))))

    with progress(label, matrix.shape[0]) as bar:
        if _is_dask(matrix):
            _map_dask(partial(_over_chunk, function, convert, size), matrix, write)
            return
        in_memory = _in_memory(matrix)
        for read in row_blocks(matrix.shape[0], matrix.shape[0] if in_memory else size * _BLOCKS_PER_READ):
            chunk = matrix if in_memory else matrix[read]
            in_threads(partial(run, chunk=chunk, offset=read.start), row_blocks(chunk.shape[0], size))


def is_sparse(matrix: Any) -> bool:
    """Whether the blocks of `matrix` are sparse."""
    return isinstance(matrix, CSRDataset) or sparse.issparse(matrix._meta if _is_dask(matrix) else matrix)


def rows_to_record(matrix: Any) -> tuple[Array, Any]:
    """The rows of a `matrix_of` that are cheap to read once more, to take their fingerprint, and their values."""
    rows = np.arange(matrix.shape[0])
    if not _in_memory(matrix):
        rows = rows[: _RECORDED_FROM_DISK // matrix.shape[1] + 1]
        return rows, matrix if len(rows) == matrix.shape[0] else matrix[: len(rows)]
    step = matrix.nnz // _RECORDED_SPARSE + 1 if sparse.issparse(matrix) else 1
    return rows[::step], matrix if step == 1 else matrix[::step]


def rows_to_check(adata: AnnData, layer: str | None, rows: Array) -> tuple[Array, Any]:
    """As many of the recorded `rows` as are cheap to read, and their values. None if the matrix is gone."""
    nothing = rows[:0], None
    if layer is None and adata.isbacked and adata.is_view:  # it would read all of its rows
        return nothing
    matrix: Any = adata.X if layer is None else adata.layers.get(layer)
    if matrix is None or not len(rows) or isinstance(matrix, CSCDataset):
        return nothing
    if _in_memory(matrix):
        matrix = matrix if len(rows) == adata.n_obs else matrix[rows]
        return rows, matrix.tocsr() if sparse.issparse(matrix) else matrix
    if _is_dask(matrix):
        if len(matrix.chunks[0]) == 1 and matrix.size > _RECORDED_FROM_DISK:  # any row would cost the whole matrix
            return nothing
        edges = np.cumsum(matrix.chunks[0])
        rows = rows[rows < edges[np.searchsorted(edges, rows[0], "right")]]  # those of one chunk
    rows = rows[: _CHECKED_FROM_DISK // adata.n_vars + 1]
    return rows, take_rows(matrix, rows)


def _in_memory(matrix: Any) -> bool:
    return isinstance(matrix, np.ndarray) or sparse.issparse(matrix)


def _slice(matrix: Any, rows: slice) -> Any:
    if not sparse.issparse(matrix):
        return matrix[rows]
    # Views of the buffers. scipy's slicing would copy them, and so would its constructor, while holding the GIL.
    block = sparse.csr_array((rows.stop - rows.start, matrix.shape[1]), dtype=matrix.dtype)
    stored = slice(matrix.indptr[rows.start], matrix.indptr[rows.stop])
    block.data, block.indices = matrix.data[stored], matrix.indices[stored]
    block.indptr = matrix.indptr[rows.start : rows.stop + 1] - stored.start
    return block


def _is_dask(matrix: Any) -> bool:
    return hasattr(matrix, "__dask_graph__")


def _over_chunk(function: BlockFunction, convert: Callable[[Any], Any], size: int, chunk: Any) -> list[Array]:
    chunk = chunk.tocsr() if sparse.issparse(chunk) else chunk
    results = [function(convert(_slice(chunk, rows))) for rows in row_blocks(chunk.shape[0], size)]
    return [np.concatenate(parts) for parts in zip(*results, strict=True)]


def _map_dask(function: BlockFunction, matrix: Any, write: Callable[[slice, Sequence[Array]], None]) -> None:
    import dask

    matrix = matrix.rechunk({1: -1})
    edges, chunks, task = np.cumsum([0, *matrix.chunks[0]]), matrix.to_delayed().ravel(), dask.delayed(function)
    filled = np.flatnonzero(np.diff(edges))
    # In batches, so that the results waiting to be written stay small beside the outputs.
    for batch in np.array_split(filled, max(1, min(8, len(filled) // (4 * n_threads())))):
        for i, results in zip(batch, dask.compute(*(task(chunks[i]) for i in batch)), strict=True):
            write(slice(edges[i], edges[i + 1]), results)


def check_size(shape: tuple[int, ...], what: str, remedy: str) -> None:
    """Refuse a dense result that would not fit in memory."""
    if shape[0] * shape[1] > MOST_VALUES:
        raise MemoryError(
            f"{what} would have {shape[0]:,} x {shape[1]:,} values, past the limit of {MOST_VALUES:,}. {remedy}"
        )
