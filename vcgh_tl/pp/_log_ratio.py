"""Log2 ratios against the neutral level."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from anndata import AnnData

from .. import _blocks, _genome, _rows, _slots
from .._logging import logger
from .._options import Seed, as_list, check_between, differs, merged, seed_of
from . import _bulk, _cells, _input
from ._annotate_genes import annotate_genes


def log_ratio(
    adata: AnnData,
    *,
    scale: str = "auto",
    mode: str = "auto",
    reference_key: str | None = None,
    reference_cat: Any = None,
    reference: Any = None,
    correct: bool = True,
    floor: float | None = None,
    chromosomes: str | Sequence[str] = "autosomes",
    neutral_chromosomes: Sequence[str] | None = None,
    batch_key: str | None = None,
    groupby: str | None = None,
    layer: str | None = None,
    rng: Seed = 0,
    key: str = "vcgh",
    copy: bool = False,
) -> AnnData | None:
    """Turn expression into log2 ratios against each gene's level at neutral copy number.

    Runs :func:`~vcgh_tl.pp.annotate_genes` if the genes have no positions yet.

    Parameters
    ----------
    adata
        Expression data, samples x genes.
    scale
        `"linear"` (or `"counts"`: counts, TPM, intensities), `"log2"`, `"log1p"` (scanpy's natural logarithm),
        `"log10"` or `"log_ratio"` (log2 ratios). `"auto"` decides from the values and logs its choice.
    mode
        `"bulk"` or `"cells"`. `"auto"` decides from the values and logs its choice.
    reference_key
        The column of `obs` that marks normal rows.
    reference_cat
        The label or labels of the normal rows in that column. Not needed if the column is boolean.
    reference
        A normal profile from outside, on the scale of the data: a Series, DataFrame or AnnData with gene names, or an
        array in the order of `var`. Several profiles are averaged.
    correct
        Find each locus's neutral level, and remove technical bias and expression programs. If false, each row is only
        centred on its median and compared with the references' mean, or else with the cohort's median.
    floor
        Raise lower intensities to this, on the linear scale. The paper used `correct=False, floor=10`.
    chromosomes
        The chromosomes to scan: `"autosomes"`, `"all"` (sex chromosomes too) or a list of names.
    neutral_chromosomes
        Chromosomes known to be neutral. Each row is centred on them, and not on its commonest level.
    batch_key
        For cells: a column of `obs` whose batches are each compared with their own references.
    groupby
        For cells: a column of `obs` whose groups are pooled. By default the groups are found from the data. Samples of
        tissue are pooled later, by :func:`~vcgh_tl.tl.ternarize`.
    layer
        The layer to read instead of `X`.
    rng
        Seed for the choice of rows to fit on, where there are many.
    key
        The name of this analysis in every slot below.
    copy
        Return a changed copy and leave `adata` as it is.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`.

        `layers["vcgh_ratio"]`
            The ratios. NaN for missing values, failed rows and, if corrected, genes that are not scanned.
        `obsm["X_vcgh"]`, `uns["vcgh"]["cell_loci"]`
            For cells, instead: the ratios of about 200 runs of neighbouring genes, and where those lie. 0 for cells
            that are not callable. Ready for `sc.pp.neighbors(use_rep="X_vcgh")`.
        `obs["vcgh_pool"]`, `varm["vcgh_pool_ratio"]`, `uns["vcgh"]["pools"]`
            For cells: each cell's group, the groups' ratios gene by gene, and the names of those columns.
        `var["vcgh_noise"]`, `var["vcgh_response"]`, `var["vcgh_weight"]`
            Each gene's noise (log2), its slope on copy number, and its weight in the scan (NaN if not scanned).
        `var["vcgh_profile"]`
            The outside reference, if one was given.
        `obs["vcgh_reference"]`, `obs["vcgh_callable"]`
            Whether the row is a reference, and whether it measured enough genes to be called.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.pp.log_ratio(adata, reference_key="tissue", reference_cat="normal")
    >>> adata.layers["vcgh_ratio"].shape == adata.shape
    True
    """
    settings: dict[str, Any] = {
        "scale": scale,
        "mode": mode,
        "reference_key": reference_key,
        "reference_cat": None if reference_cat is None else as_list(reference_cat),
        "correct": bool(correct),
        "floor": floor,
        "chromosomes": chromosomes,
        "neutral_chromosomes": None if neutral_chromosomes is None else as_list(neutral_chromosomes),
        "batch_key": batch_key,
        "groupby": groupby,
        "layer": layer,
        "rng": seed_of(rng),
    }
    with _slots.editing(adata, key, copy) as results:
        adata = results.adata
        _rows.check_groupby(results, groupby)
        cohort, found = read_cohort(adata, settings, reference)
        chosen = scanned_columns(adata, chromosomes)
        neutral = None if neutral_chromosomes is None else _genome.choose_chromosomes(adata.var, neutral_chromosomes)
        _check_fits_mode(settings, found)
        ratios: _bulk.Ratios | _cells.CellRatios
        if found == "cells":
            ratios = cells = _cells.cell_ratios(adata, cohort, chosen, results.genome, neutral, settings)
            stored = {
                "X": cells.values,
                "cell_loci": cells.loci,
                "pool": cells.groups,
                "pool_ratio": cells.group_ratios.T,
            }
            stored["pools"] = np.array(cells.groups.categories, object)
            settings |= {"anchor_used": cells.anchor, "groups_used": _rows.grouping(adata, groupby)}
        else:
            _blocks.check_size(adata.shape, "The ratios", "If the rows are cells, say mode='cells'.")
            ratios = (
                _bulk.corrected_ratios(cohort, adata.var, chosen, results.genome, neutral)
                if correct
                else _bulk.plain_ratios(cohort)
            )
            stored = {"ratio": ratios.values}
        weight = np.where(chosen, ratios.genes.weight, np.float32("nan"))
        logger.info(
            f"Using {np.isfinite(weight).sum():,} of {adata.n_vars:,} genes; {np.sum(~chosen):,} have no position or "
            f"lie on other chromosomes. {np.sum(~ratios.callable):,} of {adata.n_obs:,} rows are not callable."
        )
        results.store(
            "log_ratio",
            settings | {"scale_used": cohort.scale, "mode_used": found, "inflation_used": ratios.inflation},
            **stored,
            noise=ratios.genes.noise,
            response=ratios.genes.response,
            weight=weight,
            reference=_rows.reference_mask(adata, reference_key, reference_cat),
            callable=ratios.callable,
            **({} if cohort.profile is None else {"profile": cohort.profile}),
        )
    return adata if copy else None


def _check_fits_mode(settings: Mapping[str, Any], mode: str) -> None:
    if mode == "cells" and (not settings["correct"] or settings["floor"] is not None):
        raise ValueError(
            "correct=False and floor= are for tissue, but the rows are cells. If they are not, say mode='bulk'."
        )
    if mode == "bulk" and settings["batch_key"] is not None:
        raise ValueError("batch_key is for cells. In tissue, batches are removed along with the expression programs.")
    if not settings["correct"] and settings["neutral_chromosomes"] is not None:
        raise ValueError("neutral_chromosomes needs correct=True: without it each row is centred on its median.")


def read_cohort(adata: AnnData, settings: Mapping[str, Any], reference: Any) -> tuple[_bulk.Cohort, _input.Mode]:
    """The values that `settings` point to, with a sample of their rows."""
    floor, layer = settings.get("floor"), settings.get("layer")
    if floor is not None:
        check_between("floor", floor, 0)
    if reference is not None and settings.get("reference_key") is not None:
        raise ValueError("Give reference rows (reference_key=) or an outside profile (reference=), not both.")
    matrix = _blocks.matrix_of(adata, layer)
    is_reference = _rows.reference_mask(adata, settings.get("reference_key"), settings.get("reference_cat"))
    profile = None if reference is None else _input.outside_profile(adata, reference)
    order = _rows.hash_order(adata.obs_names, settings["rng"])
    rows = _rows.fit_rows(order, is_reference, _bulk.FIT_ROWS)
    sample = _blocks.take_rows(matrix, rows)
    scale, mode = _input.describe(adata, sample, layer=layer, scale=settings["scale"], mode=settings["mode"])
    if floor is not None and scale == "log_ratio":
        raise ValueError("floor applies to intensities, but the values are log ratios. Leave it out.")
    if profile is not None:
        _input.check_profile_scale(profile, scale)
    return _bulk.Cohort(matrix, order, rows, sample, is_reference[rows], profile, scale, floor), mode


def ensure_positions(adata: AnnData) -> None:
    """Place the genes, unless that has been done."""
    if not _slots.has_positions(adata):
        logger.info("Running pp.annotate_genes with its defaults.")
        annotate_genes(adata)


def scanned_columns(adata: AnnData, chromosomes: str | Sequence[str]) -> np.ndarray:
    """Which columns lie on `chromosomes`."""
    ensure_positions(adata)
    return adata.var["Chromosome"].isin(_genome.choose_chromosomes(adata.var, chromosomes)).to_numpy()


def stored_options(results: _slots.Results, options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `log_ratio`: `options`, and for the rest what it last ran with."""
    stored = results.options("log_ratio")
    if "profile" in results:
        stored["reference"] = results["profile"].to_numpy()
    if stored and options.get("layer", stored.get("layer")) != stored.get("layer"):
        stored["scale"] = "auto"
    return merged(stored, options)


def ensure_log_ratio(results: _slots.Results, options: Mapping[str, Any]) -> None:
    """Run `log_ratio`, unless its stored result is the one that `options` ask for."""
    if not (results.has("log_ratio") and _slots.has_positions(results.adata) and _is_current(results, options)):
        logger.info("Running pp.log_ratio.")
        log_ratio(results.adata, key=results.key, **stored_options(results, options))


def _is_current(results: _slots.Results, options: Mapping[str, Any]) -> bool:
    adata, settings, options = results.adata, results.settings("log_ratio"), dict(options)
    for name in ("reference_cat", "neutral_chromosomes"):
        if options.get(name) is not None:
            options[name] = as_list(options[name])
    if "reference" in options:
        reference = options.pop("reference")
        if (reference is not None) != ("profile" in results):
            return False
        if reference is not None and not np.array_equal(
            _input.outside_profile(adata, reference), results["profile"], equal_nan=True
        ):
            return False
    if differs(options, settings):
        return False
    if "X" in results and settings.get("groups_used") != _rows.grouping(adata, settings.get("groupby")):
        return False
    return not _rows.references_changed(adata, settings, results["reference"].to_numpy())
