"""Which cells, or samples, are aneuploid."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import softmax

from .. import _blocks, _genome, _rows, _slots
from .._core.cells import clones
from .._core.cells.cell_model import locus_precision
from .._core.kernels import Array, in_threads, products, row_blocks, serial_blas
from .._logging import logger
from .._options import check_between
from ..get._groups import group_rows
from ..get._tracks import group_states, group_values
from ._call_regions import call_regions
from ._earlier import ensure

PLOIDIES = ["aneuploid", "diploid", "undecided"]
_FIT_CELLS = 4000
_STRAY = 1e-3


def call_aneuploid(
    adata: AnnData,
    *,
    min_altered: float = clones.DIFFERENT,
    confidence: float = 0.9,
    key: str = "vcgh",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Call each cell aneuploid or diploid.

    A group of cells is aneuploid if its regions are large enough. Each cell is then weighed between the aneuploid
    profiles and a flat genome, starting from the odds among its group. Without a reference, cells with immune or
    stromal markers stand in for one. If there are none of those either, it cannot be told which of two profiles is the
    flat one, and every cell is undecided.

    Samples of tissue are called by their own regions. "Diploid" means no visible gain or loss: expression cannot show a
    doubling of the whole genome, and some tumours are flat.

    Parameters
    ----------
    adata
        Expression data.
    min_altered
        The share of its genes that a group must have in long regions. The default is about one small arm.
    confidence
        The posterior probability that a cell needs to be called either way.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`lod_scan`, such as `layer` and `rng`. It and :func:`call_regions` run if needed.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`.

        `obs["vcgh_ploidy"]`
            `"aneuploid"`, `"diploid"` or `"undecided"`.
        `obs["vcgh_score"]`
            For a cell, how much of its best aneuploid profile it shows: about 0 for none and 1 for all. For a sample,
            the share of its genes in long regions. NaN if the row is not callable.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.oligodendroglioma()
    >>> vc.tl.call_aneuploid(adata)
    >>> adata.obs["vcgh_ploidy"].value_counts().idxmax()
    'aneuploid'
    """
    check_between("min_altered", min_altered, 0, 1)
    check_between("confidence", confidence, 0.5, 1, closed=True)
    with _slots.editing(adata, key, copy) as results:
        ensure(results, call_regions, options)
        groups, table = group_rows(results), results["groups"]
        burden = _long_share(results)
        aneuploid = np.flatnonzero((burden >= min_altered) & ~(table["reference"].to_numpy() & results.is_cells))
        if results.is_cells and len(aneuploid):
            chance, score = _weigh_cells(results, groups, aneuploid)
        else:
            chance, score = (
                np.isin(groups, aneuploid) * 1.0,
                np.zeros(len(groups)) if results.is_cells else burden[groups],
            )
        codes = np.select([chance >= confidence, 1 - chance >= confidence], [0, 1], 2)
        callable_ = table["callable"].to_numpy()[groups]
        codes[~callable_] = 2
        if results.is_cells and results.settings("log_ratio")["anchor_used"] == "none":
            logger.warning("Nothing shows which cells are normal, so all are undecided. Name some with reference_key=.")
            codes[:] = 2
        counts = np.bincount(codes, minlength=3)
        logger.info(f"Aneuploid: {counts[0] or 'none'}. Diploid: {counts[1]}. Undecided: {counts[2]}.")
        results.store(
            "call_aneuploid",
            {"min_altered": min_altered, "confidence": confidence},
            ploidy=pd.Categorical.from_codes(codes, PLOIDIES),
            score=np.where(callable_, score, np.nan).astype(np.float32),
        )
    return results.adata if copy else None


def _long_share(results: _slots.Results) -> Array:
    """The share of each group's genes in regions too long for co-expression to explain."""
    regions, groups, n_genes = results["regions"], results["groups"].index, len(results["genes"])
    long = regions[regions["n_genes"] >= clones.DIFFERENT * n_genes * 0.8]
    if results.is_cells:  # a pure group changes by whole copies; less is the mark of its cell type
        long = long[long["log2_ratio"].abs() >= clones.STEP]
    return np.bincount(groups.get_indexer(long["group"]), long["n_genes"], len(groups)) / n_genes


@serial_blas()
def _weigh_cells(results: _slots.Results, groups: Array, aneuploid: Array) -> tuple[Array, Array]:
    """Each cell's chance of being aneuploid, and its amplitude of the profile that fits it best."""
    values, genes, n_groups = np.asarray(results["X"]), results["genes"], len(results["groups"])
    locus = _genome.nearest(genes, results["loci"])
    called = group_values(results, "log2", aneuploid, np.arange(len(genes))) * np.abs(group_states(results, aneuploid))
    tracks = np.nan_to_num(_rows.group_means(called.T, locus, values.shape[1]).T)
    sample = _rows.hash_order(results.adata.obs_names, 0)[:_FIT_CELLS]
    profiles = clones.Profiles(
        np.vstack([np.zeros_like(tracks[0]), tracks]), locus_precision(values[sample], groups[sample])
    )

    start = np.zeros((n_groups, len(aneuploid) + 1))
    start[:, 0], start[aneuploid, np.arange(len(aneuploid)) + 1] = 1, 1
    start[aneuploid, 0] = 0.1
    shares = clones.mixing_shares(profiles.log_likelihoods(values[sample]), groups[sample], start, _STRAY)
    axes = tracks - np.average(tracks, axis=1, weights=profiles.precision)[:, None]
    axes = axes * profiles.precision / (axes**2 @ profiles.precision + 1e-9)[:, None]
    chance, score = np.empty((2, len(values)))

    def weigh(cells: slice) -> None:
        odds = profiles.log_likelihoods(values[cells]) + np.log(shares)[groups[cells]]
        chance[cells] = 1 - softmax(odds, axis=1)[:, 0]
        score[cells] = np.take_along_axis(products(values[cells], axes), odds[:, 1:].argmax(axis=1)[:, None], 1)[:, 0]

    in_threads(weigh, row_blocks(len(values), _blocks.SPARSE_BLOCK))
    return chance, score
