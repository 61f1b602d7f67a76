"""Each cell's own LOD tracks."""

import numpy as np
import pandas as pd

from .. import _blocks, _genome, _rows, _state
from .._core.kernels import Array, in_threads, row_blocks
from .._core.layout import fixed_windows, run_edges
from .._core.runs import Runs
from .._core.segment.lod import Counts, WindowScan
from .._core.segment.scan import window_lods

_REFERENCE_CELLS = 2000


def cell_lods(
    results: _state.Results, segments: pd.DataFrame, genes: pd.DataFrame, width: int | None, background: str
) -> tuple[Array, Array]:
    """Cells x loci for gain and loss: the LOD of the cell's own calls, in its group's windows or in fixed ones."""
    calls, loci, groups = results.cell_ternary, results.cell_loci, pd.Categorical(results.pool)
    gain, loss = (np.empty(calls.shape, np.float32) for _ in range(2))
    chromosomes = run_edges(loci["Chromosome"].cat.codes.to_numpy())
    rates: str | Counts = background
    if background == "reference":
        order = _rows.hash_order(results.adata.obs_names, 0)
        chosen = order[(results.reference & results.callable).to_numpy()[order]][:_REFERENCE_CELLS]
        rates = Counts.of(calls[chosen].astype(np.float32))
    if width is None:
        starts, levels = _group_windows(segments, genes, loci, groups.categories, chromosomes)
    else:
        windows = fixed_windows(chromosomes, max(1, round(width * len(loci) / len(genes))))
        sliding = WindowScan(*windows, rates.pooled_rates(*windows) if isinstance(rates, Counts) else None)

    def scan(cells: slice) -> None:
        counts = Counts.of(calls[cells].astype(np.float32))
        if width is not None:
            sliding(counts, 0, gain[cells])
            sliding(counts, 1, loss[cells])
            return
        own = groups.codes[cells]
        runs = Runs.tiling(starts[own])
        scores = window_lods(counts, *runs, levels[own[runs.row], runs.first], rates)
        gain[cells], loss[cells] = (np.repeat(side, runs.lengths).reshape(-1, len(loci)) for side in scores)

    in_threads(scan, row_blocks(len(calls), _blocks.SPARSE_BLOCK))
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
