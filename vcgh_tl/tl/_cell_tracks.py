"""Each cell's own LOD tracks."""

import numpy as np
import pandas as pd

from .. import _blocks, _genome, _state
from .._core.cells.cell_lods import CellScan
from .._core.kernels import Array, in_threads, row_blocks
from .._core.layout import run_edges
from .._core.segment.lod import Counts
from .._core.segment.scan import Background
from .._tracks import cell_precision, some_cells

_REFERENCE_CELLS = 2000


def cell_lods(
    results: _state.Results, segments: pd.DataFrame, genes: pd.DataFrame, width: int | None, background: str | None
) -> tuple[Array, Array]:
    """Cells x loci for gain and loss: the LOD of the cell's own evidence, in its group's windows or in fixed ones."""
    ratios, calls, loci, groups = (
        results.cell_ratio,
        results.cell_ternary,
        results.cell_loci,
        pd.Categorical(results.pool),
    )
    chromosomes = run_edges(loci["Chromosome"].cat.codes.to_numpy())
    rates: Background | None = background
    if background == "reference":
        chosen = some_cells(results, (results.reference & results.callable).to_numpy(), _REFERENCE_CELLS)
        rates = Counts.of(calls[chosen].astype(np.float32))
    width = width and max(1, round(width * len(loci) / len(genes)))
    windows = _group_windows(segments, genes, loci, groups.categories, chromosomes)
    scan = CellScan(chromosomes, width, *windows, rates, cell_precision(results))
    gain, loss = (np.empty(calls.shape, np.float32) for _ in range(2))
    in_threads(
        lambda cells: scan(ratios[cells], calls[cells], groups.codes[cells], gain[cells], loss[cells]),
        row_blocks(len(calls), _blocks.SPARSE_BLOCK),
    )
    return gain, loss


def _group_windows(
    segments: pd.DataFrame, genes: pd.DataFrame, loci: pd.DataFrame, groups: pd.Index, chromosomes: Array
) -> tuple[Array, Array]:
    """Groups x loci: whether a window starts there, and its log2 ratio. A locus goes with the gene at its centre."""
    centres, owners = _genome.nearest(loci, genes), groups.get_indexer(segments["group"])
    starts, levels = np.zeros((len(groups), len(loci)), bool), np.zeros((len(groups), len(loci)))
    for group in np.unique(owners):
        own = segments[owners == group]
        window = np.searchsorted(own["first"], centres, "right") - 1
        starts[group, 1:], levels[group] = np.diff(window) > 0, own["log2_ratio"].to_numpy()[window]
    starts[:, chromosomes[:-1]] = True
    return starts, levels
