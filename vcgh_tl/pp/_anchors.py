"""Which cells show the neutral level."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .. import _genome, _rows
from .._core.cells.features import row_totals
from .._core.kernels import Array
from .._logging import logger

_MARKED = 0.45  # about the share of a lineage's markers that are fully on; leaks and most doublets show less
_FEWEST_MARKERS = 6
_FEWEST_CELLS = 4
_FLAT = 0.1  # of the genome may differ between two normal cell types


def strata(adata: AnnData, batch_key: str | None, is_reference: Array) -> Array:
    """Twice each cell's batch, plus 1 for references. Cells of different strata are never pooled."""
    if batch_key is None:
        return is_reference.astype(np.int32)
    labels = _rows.as_labels(_rows.obs_column(adata, "batch_key", batch_key))
    return 2 * (labels.reorder_categories(sorted(labels.categories)).codes.astype(np.int32) + 1) + is_reference


def marked_cells(var: pd.DataFrame, genome: str, cells: sparse.csr_array, unit: float) -> pd.Categorical:
    """The normal lineage whose markers each cell shows, if any and if a few cells do."""
    markers = _genome.marker_columns(var, genome)
    levels = np.nan_to_num(cells[:, np.concatenate(markers)].toarray()) / (unit * row_totals(cells))[:, None]
    parts = np.split(np.minimum(levels, 1), np.cumsum([len(columns) for columns in markers])[:-1], axis=1)
    shown = np.stack([part.sum(axis=1) / max(part.shape[1], _FEWEST_MARKERS) for part in parts], axis=1)
    codes = np.where(shown.max(axis=1) >= _MARKED, shown.argmax(axis=1), -1)
    codes[np.bincount(codes + 1)[codes + 1] < _FEWEST_CELLS] = -1
    lineages = pd.Categorical.from_codes(codes, list(_genome.LINEAGES)).remove_unused_categories()
    # Many tumours make a fibroblast's markers, so those count only beside another lineage.
    return lineages.remove_categories("fibroblast") if list(lineages.categories) == ["fibroblast"] else lineages


def agreeing(lineages: pd.Index, altered_against: Callable[[Array], Array]) -> Array:
    """Which lineages agree in copy number. A tumour can bear the markers of one, but hardly of two."""
    best = np.arange(len(lineages)) == 0
    for trusted in range(min(len(lineages) - 1, 2)):
        if (flat := altered_against(np.arange(len(lineages)) == trusted) < _FLAT).sum() > 1:
            best = flat
            break
    logger.info(f"With no reference given, taking cells with {', '.join(lineages[best])} markers as normal.")
    return best


def without_batch_effects(logs: Array, sizes: Array, strata: Array) -> Array:
    """Pools x genes, less how the references of each pool's batch differ from those of all batches."""
    batch, is_reference = np.divmod(strata, 2)
    batches = np.unique(batch[is_reference == 1])
    if len(batches) < 2:
        return logs
    means = np.stack([np.average(logs, axis=0, weights=sizes * (strata == 2 * each + 1)) for each in batches])
    effects = (means - means.mean(axis=0)).astype(np.float32)
    return logs - (batch[:, None] == batches).astype(np.float32) @ effects
