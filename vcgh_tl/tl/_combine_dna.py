"""Expression and DNA as two pieces of evidence."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _genome, _slots
from .._core.calls import concordance
from .._core.kernels import in_threads, row_blocks
from .._core.multiple import qvalues
from .._core.regression import Line
from .._core.segment import fusion
from .._options import check_between
from ..get._groups import cohort_print, group_rows
from ._call_regions import call_regions
from ._dna import dna_of_groups
from ._earlier import ensure
from ._lod_scan import lod_scan
from ._scan_input import scanned_model, scanned_ratios

_ESCAPES = 0.5  # of the typical gene's slope


def combine_dna(
    adata: AnnData, *, dna: Any, fdr: float = 0.05, key: str = "vcgh", copy: bool = False
) -> AnnData | None:
    """Combine expression and DNA into a posterior for loss, neutral and gain at each locus.

    Each source counts by its own noise, so sparse or noisy DNA is filled in by expression, and clean DNA prevails. A
    paired sample takes the DNA's scale and its zero.
    Samples with no DNA gain from the paired ones, which show each locus's neutral level and each gene's response. The
    results of :func:`lod_scan`, which runs if it has not, stay as they are.

    Parameters
    ----------
    adata
        Expression data.
    dna
        Log2 ratios of DNA for some or all samples, in any form that :func:`compare_dna` takes.
    fdr
        The false discovery rate for calling genes dosage-driven or escaping.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the results with :func:`~vcgh_tl.get.posterior` and :func:`~vcgh_tl.get.dosage`.

        `uns["vcgh"]["posterior_log2"]`, `uns["vcgh"]["posterior_gain"]`, `uns["vcgh"]["posterior_loss"]`
            Groups x bins of genes.
        `uns["vcgh"]["dosage"]`
            Each gene's slope on the DNA.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.combine_dna(adata, dna="dna")
    >>> vc.get.posterior(adata, kind="gain", genes="MYC").shape
    (109, 1)
    """
    check_between("fdr", fdr, 0, 1)
    with _slots.editing(adata, key, copy) as results:
        ensure(results, lod_scan, {})
        if results.is_cells:  # their regions say which groups count
            ensure(results, call_regions, {})
        paired, values, _ = dna_of_groups(results, dna)
        layout, groups = _genome.layout_of(results["genes"]), np.unique(group_rows(results))
        groups = groups[results["groups"]["callable"].to_numpy()[groups]]
        ratios, rows = scanned_ratios(results, groups), np.searchsorted(groups, paired)
        means, precisions = np.zeros((2, len(groups), layout.n_bins), np.float32)
        means[rows], precisions[rows] = fusion.dna_evidence(values, layout)
        measured = np.empty((len(rows), layout.n_bins), np.float32)

        def smooth(block: slice) -> None:
            measured[block] = fusion.track_of(means[rows[block]], precisions[rows[block]], layout)

        in_threads(smooth, row_blocks(len(rows)))
        offsets = (measured - concordance.centred(measured))[:, :1]
        covered = layout.smooth((precisions[rows] > 0).astype(np.float32), np.ones_like(measured), 50) > 0
        calibration = fusion.calibrate(
            ratios[rows], np.where(covered, measured - offsets, np.nan), scanned_model(results), layout
        )
        posterior = np.full((3, len(results["groups"]), layout.n_bins), np.nan, np.float32)

        def combine(block: slice) -> None:
            posterior[:, groups[block]] = fusion.combine(
                ratios[block], (means[block], precisions[block]), calibration, layout
            )

        in_threads(combine, row_blocks(len(groups)))
        results.store(
            "combine_dna",
            {"fdr": fdr, "n_paired_used": len(paired), "rows_used": cohort_print(results)},
            posterior_log2=posterior[0],
            posterior_gain=posterior[1],
            posterior_loss=posterior[2],
            dosage=_dosage_table(results["genes"], calibration.dosage, fdr),
        )
    return results.adata if copy else None


def _dosage_table(genes: pd.DataFrame, line: Line, fdr: float) -> pd.DataFrame:
    typical = np.median(slopes) if len(slopes := line.slope[np.isfinite(line.slope)]) else np.nan
    driven, escapes = qvalues(line.pvalues(above=0)), qvalues(line.pvalues(below=_ESCAPES * typical))
    verdict = np.select([escapes <= fdr, driven <= fdr], [1, 0], 2)
    return genes[["Chromosome", "Start", "End"]].assign(
        slope=line.slope,
        slope_error=line.error,
        r=line.r,
        qvalue=driven,
        escape_qvalue=escapes,
        verdict=pd.Categorical.from_codes(verdict, ["dosage-driven", "escapes", "undetermined"]),
    )
