"""Which pools of cells show the neutral level."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .. import _genome, _rows
from .._core.cell_features import row_totals
from .._core.kernels import Array
from .._logging import logger

_MARKED = 0.3  # about the share of a lineage's markers that are fully on
_FLAT = 0.1  # of the genome may differ between two normal cell types


def strata(adata: AnnData, batch_key: str | None, is_reference: Array) -> Array:
    """Twice each cell's batch, plus 1 for references. Cells of different strata are never pooled."""
    if batch_key is None:
        return is_reference.astype(np.int32)
    labels = _rows.as_labels(_rows.obs_column(adata, "batch_key", batch_key))
    return 2 * (labels.reorder_categories(sorted(labels.categories)).codes.astype(np.int32) + 1) + is_reference


def marked_pools(var: pd.DataFrame, genome: str, cells: sparse.csr_array, pool: Array, unit: float) -> dict[str, Array]:
    """For each normal lineage that is present, the pools whose typical cell shows its markers."""
    markers = _genome.marker_columns(var, genome)
    levels = np.nan_to_num(cells[:, np.concatenate(markers)].toarray()) / (unit * row_totals(cells))[:, None]
    found = {}
    for lineage, own in zip(
        _genome.LINEAGES, np.split(levels, np.cumsum(list(map(len, markers))), axis=1), strict=False
    ):
        if own.shape[1] >= 3:
            # By the median cell, so that neither a few strays nor molecules that leak from them can mark a pool.
            shown = pd.Series(np.minimum(own, 1).mean(axis=1)).groupby(pool).median().to_numpy()
            if (marked := shown >= max(_MARKED, shown.max() / 2)).any():
                found[lineage] = marked
    return found


def agreeing(candidates: dict[str, Array], altered_against: Callable[[Array], Array]) -> Array:
    """The marked pools that agree in copy number. A tumour can bear the markers of a lineage, but hardly of two."""
    marked, best, most = np.any(list(candidates.values()), axis=0), next(iter(candidates.values())), 0
    for trusted in list(candidates.values())[:2] if len(candidates) > 1 else []:
        flat = marked & (altered_against(trusted) < _FLAT)
        if (n_lineages := sum((flat & pools).any() for pools in candidates.values())) > most:
            best, most = flat, n_lineages
        if most > 1:
            break
    names = [lineage for lineage, pools in candidates.items() if (best & pools).any()]
    logger.info(f"With no reference given, taking cells with {', '.join(names)} markers as normal.")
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
