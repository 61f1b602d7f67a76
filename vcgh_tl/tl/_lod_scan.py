"""The Virtual CGH scan."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.utils import make_index_unique

from .. import _rows, _slots
from .._core.kernels import Array, in_threads, row_blocks
from .._core.segment.lod import Counts
from .._core.segment.scan import Scan, Windows
from .._core.segment.segments import CELL_CUT_PENALTY, CUT_PENALTY, best_partition, copy_number_track
from .._core.segment.significance import fit_coexpression, pvalues
from .._logging import logger
from .._options import STORED, Seed, Stored, as_list, check_choice, check_count, given, seed_of
from . import _scan_input
from ._cell_tracks import cell_lods
from ._ternarize import ensure_calls, has_values

_NULL_GROUPS = 48


def lod_scan(
    adata: AnnData,
    *,
    window: int | Literal["adaptive"] = "adaptive",
    background: str = "auto",
    calls: str | None = None,
    method: str | Stored = STORED,
    threshold: float | Stored | None = STORED,
    groupby: str | Stored | None = STORED,
    scale: str | Stored = STORED,
    mode: str | Stored = STORED,
    reference_key: str | Stored | None = STORED,
    reference_cat: Any = STORED,
    reference: Any = STORED,
    correct: bool | Stored = STORED,
    floor: float | Stored | None = STORED,
    chromosomes: str | Sequence[str] | Stored = STORED,
    neutral_chromosomes: Sequence[str] | Stored | None = STORED,
    batch_key: str | Stored | None = STORED,
    layer: str | Stored | None = STORED,
    rng: Seed = 0,
    key: str = "vcgh",
    copy: bool = False,
) -> AnnData | None:
    """Score every locus of every row for DNA gain and loss.

    Runs the earlier steps where their results are missing, or were made with other options than those passed here.
    The scan of Geng et al. (2007) is `correct=False, floor=10, method="fold_change", window=6, background="genome"`.

    Parameters
    ----------
    adata
        Expression data, samples or cells x genes.
    window
        `"adaptive"` takes the most likely partition of each chromosome as its windows. A number slides a window of so
        many genes; it belongs to its gene `window // 2`, and is cut short at the ends of chromosomes.
    background
        The rate of calls that a window is compared with. `"genome"`: the row's whole genome. `"reference"`: the same
        window in the references, each called against the others. `"auto"`: for adaptive windows the row's neutral
        ones; for fixed windows the references if there are three or more, else the genome.
    calls
        A layer of your own calls (-1, 0, +1 or NaN) to scan as they are. Log2 ratios are then unknown.
    method, threshold, groupby
        See :func:`~vcgh_tl.tl.ternarize`. By default, what it last ran with, or else its defaults.
    reference_key, reference_cat, reference, batch_key, neutral_chromosomes
        What shows the neutral level. See :func:`~vcgh_tl.pp.log_ratio`.
    scale, mode, correct, floor, chromosomes, layer
        See :func:`~vcgh_tl.pp.log_ratio`. By default, what it last ran with, or else its defaults.
    rng
        Seed for the null distribution, and for the earlier steps.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the results with :func:`~vcgh_tl.get.lod` and :func:`~vcgh_tl.get.copy_number`.

        `obsm["vcgh_lod_gain"]`, `obsm["vcgh_lod_loss"]`
            Rows x loci.
        `obs["vcgh_group"]`
            The group whose result the row shares. Without `groupby` each sample is its own, and cells are
            grouped by their copy number.
        `uns["vcgh"]["loci"]`, `uns["vcgh"]["genes"]`
            The positions of the tracks' columns, and of the genes that were scanned.
        `uns["vcgh"]["groups"]`, `uns["vcgh"]["log2"]`, `uns["vcgh"]["segments"]`
            The groups, their log2 copy-number ratios, and the windows that `call_regions` chooses from.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.lod_scan(adata, reference_key="tissue", reference_cat="normal")
    >>> vc.get.lod(adata, kind="gain").shape == adata.shape
    True
    """
    if window != "adaptive":
        check_count("window, unless it is 'adaptive',", window)
    check_choice("background", background, ["auto", "genome", "reference"])
    seed = seed_of(rng)
    seeded: dict[str, Any] = {"rng": seed} if seed else {}
    call_options = given(method=method, threshold=threshold, groupby=groupby) | seeded
    ratio_options = seeded | given(
        scale=scale,
        mode=mode,
        reference_key=reference_key,
        reference_cat=reference_cat,
        reference=reference,
        correct=correct,
        floor=floor,
        chromosomes=chromosomes,
        neutral_chromosomes=neutral_chromosomes,
        batch_key=batch_key,
        layer=layer,
    )
    with _slots.editing(adata, key, copy) as results:
        own: dict[str, Any] = {}
        if calls is None:
            ensure_calls(results, call_options, ratio_options)
            source = _scan_input.from_stored_calls(results)
        else:
            grouping = call_options.pop("groupby", None)
            source = _scan_input.from_own_calls(results, calls, grouping, ratio_options | call_options)
            # No earlier step holds these, and a later one may have to repeat the scan.
            own = ratio_options | {"groupby": grouping}
            if own.get("reference_cat") is not None:
                own["reference_cat"] = as_list(own["reference_cat"])
        width = None if window == "adaptive" else int(window)
        used, rates = _background(source, background, width)
        is_cells = calls is None and "X" in results
        scan = Scan(source.genes, source.order.layout, width, rates, CELL_CUT_PENALTY if is_cells else CUT_PENALTY)
        tables = _scan(source, scan, seed)
        if is_cells:
            tables["lod_gain"], tables["lod_loss"] = cell_lods(
                results, tables["segments"], tables["genes"], width, used
            )
            tables["loci"] = results["cell_loci"]
        elif len(source.groups.categories) < len(source.groups):
            tables |= {name: tables[name][source.groups.codes] for name in ("lod_gain", "lod_loss")}
        if calls is not None:
            del tables["log2"]
            tables["segments"]["log2_ratio"] = np.nan
        settings: dict[str, Any] = {
            "window": window,
            "background": background,
            "calls": calls,
            "rng": seed,
            "background_used": used,
        }
        settings["pooled_used"] = not source.groups.categories.equals(make_index_unique(results.adata.obs_names))
        results.store("lod_scan", own | settings, **tables)
    return results.adata if copy else None


def _background(source: _scan_input.ScanInput, background: str, width: int | None) -> tuple[str, str | Counts]:
    if background == "auto":
        background = "neutral" if width is None else "reference" if source.is_reference.sum() >= 3 else "genome"
    if background != "reference":
        return background, background
    if source.is_reference.sum() < 2:
        raise ValueError(
            f"background='reference' compares normals with each other, so it needs two or more reference rows "
            f"(reference_key=); there are {source.is_reference.sum()}. Use background='genome'."
        )
    # Cells' references are one group, so their groups are scanned against the genome.
    return background, Counts.of(source.reference_calls()) if source.reference_calls else "genome"


def _scan(source: _scan_input.ScanInput, scan: Scan, seed: int) -> dict[str, Any]:
    layout, names, codes = source.order.layout, source.groups.categories, source.groups.codes
    gain, loss = (np.empty((len(names), layout.n_genes), np.float32) for _ in range(2))
    log2, callable_ = np.empty((len(names), layout.n_bins), np.float32), np.empty(len(names), bool)

    def scan_block(groups: slice) -> Windows:
        ratios, calls = source.read(groups)
        callable_[groups] = has_values(ratios)
        log2[groups], windows = scan(ratios, calls, gain[groups], loss[groups])
        return windows._replace(row=windows.row + groups.start)

    windows = Windows(*map(np.concatenate, zip(*in_threads(scan_block, row_blocks(len(names))), strict=True)))
    log2[~callable_] = np.nan
    sample = _rows.hash_order(names, seed)
    track, means, precisions = copy_number_track(
        source.read(sample[callable_[sample]][:_NULL_GROUPS])[0], scan.genes, layout
    )
    noise = fit_coexpression(means, precisions, best_partition(track, means, precisions, layout, scan.penalty), layout)
    z = windows.z / source.inflation
    segments = pd.DataFrame(
        {
            "group": pd.Categorical.from_codes(windows.row, names),
            "first": windows.first,
            "stop": windows.stop,
            "sign": windows.sign,
            "log2_ratio": windows.level,
            "lod": windows.lod,
            "pvalue": pvalues(z, windows.first_bin, windows.stop_bin, noise, layout, np.random.default_rng(seed)),
        }
    )
    logger.info(f"Scanned {layout.n_genes:,} genes on {len(layout.chromosome_edges) - 1} chromosomes.")
    loci = source.order.table[["Chromosome", "Start", "End"]]
    is_reference: Array = np.bincount(codes, source.is_reference, len(names)) > 0
    return {
        "lod_gain": gain,
        "lod_loss": loss,
        "group": source.groups,
        "loci": loci,
        "genes": source.order.table.assign(bin=layout.bin_of_gene.astype(np.int64)),
        "groups": pd.DataFrame({"reference": is_reference, "callable": callable_}, index=names),
        "log2": log2,
        "segments": segments[callable_[windows.row]].reset_index(drop=True),
    }
