"""The analysis that the command runs, and the files that it writes."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anndata
from anndata import AnnData
from matplotlib.figure import Figure

from .. import _state, datasets, get, io, pl, pp, tl
from .._logging import logger
from .._state import cohort_groups
from ..io._write_tables import TABLES
from ._inputs import load

_OUTPUTS = ["result.h5ad", "regions.seg", "heatmap.png", "report.html", "model.npz", *TABLES]
_MOST_KARYOTYPES = 8


def run(arguments: Namespace) -> None:
    """Read, analyse and write."""
    with _showing_log(arguments.verbose):
        if arguments.command == "demo":
            _say("Loading the endometrial cohort")
            adata, dna, groupby = datasets.endometrial(), "dna", "subtype"
            options: dict[str, Any] = {"reference_key": "tissue", "reference_cat": "normal"}
        else:
            _protect_inputs(arguments)
            _say(f"Reading {arguments.input.name}")
            (adata, dna), groupby = load(arguments), arguments.reference_key
            options = {
                "reference_key": groupby,
                "reference_cat": _categories(adata, arguments),
                "layer": arguments.layer,
                "patient_key": arguments.patient_key,
                "model": io.read_model(arguments.model) if arguments.model else "atlas",
            }
        _analyse(adata, options, dna, arguments.networks)
        _say(f"Writing to {arguments.out}")
        _write(adata, arguments.out, groupby)
        _summarise(adata, arguments.out)


def _say(message: str) -> None:
    print(message, flush=True)


@contextmanager
def _showing_log(verbose: bool) -> Iterator[None]:
    # Beside the progress, which leaves standard error to the one line of a failure.
    handler, level = logging.StreamHandler(sys.stdout), logger.level
    handler.setFormatter(logging.Formatter("  %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if verbose else logging.WARNING)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _protect_inputs(arguments: Namespace) -> None:
    inputs = [
        path
        for path in (arguments.input, arguments.platform, arguments.samples, arguments.dna, arguments.model)
        if path
    ]
    for target in (arguments.out / name for name in _OUTPUTS):
        if target.is_dir():
            raise ValueError(f"{target} is a folder, where a result would go. Choose another --out.")
        if target.exists() and any(map(target.samefile, inputs)):
            raise ValueError(f"The results would overwrite the input {target}. Choose another --out.")


def _categories(adata: AnnData, arguments: Namespace) -> Any:
    """The typed values as the column holds them, which may be as numbers."""
    if arguments.reference_cat is None or arguments.reference_key not in adata.obs:
        return arguments.reference_cat
    held = {str(value).removesuffix(".0"): value for value in adata.obs[arguments.reference_key].dropna().unique()}
    return [held.get(value, value) for value in arguments.reference_cat]


def _analyse(adata: AnnData, options: dict[str, Any], dna: Any, networks: bool) -> None:
    _say(f"Comparing {adata.n_obs:,} rows x {adata.n_vars:,} genes with their neutral level")
    pp.log_ratio(adata, **options)
    _say("Calling gains and losses")
    tl.call_regions(adata)
    results = _state.Results(adata, "vcgh")
    if results.is_cells:
        _say("Calling aneuploid cells and finding clones")
        tl.call_aneuploid(adata)
        tl.find_clones(adata)
    elif len(cohort_groups(results)) > 1:
        _say("Finding common regions and candidate genes")
        tl.common_regions(adata)
        tl.candidate_genes(adata)
    if dna is not None:
        _say("Comparing with the DNA")
        tl.compare_dna(adata, dna=dna)
    if networks:
        _say("Finding relevance networks")
        tl.mutual_information(adata)
        tl.relevance_networks(adata)
        tl.chromosome_enrichment(adata, dna=dna)
    _state.delete_stale_results(adata, "vcgh")  # the input may hold results of steps that were not repeated here


def _write(adata: AnnData, out: Path, groupby: str | None) -> None:
    # On the same disk as `out`, which is neither made nor changed until every file is whole.
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.is_dir())
    with TemporaryDirectory(dir=nearest, prefix=".vcgh-") as name:
        stage = Path(name)
        io.write_seg(adata, stage / "regions.seg")
        io.write_tables(adata, stage)
        if _state.Results(adata, "vcgh").holds(_state.Results.model):
            io.write_model(adata, stage / "model.npz")
        figure = Figure(figsize=(12, 6), layout="constrained")
        pl.heatmap(adata, groupby=None if _state.Results(adata, "vcgh").is_cells else groupby, ax=figure.subplots())
        figure.savefig(stage / "heatmap.png", dpi=150)
        io.write_report(adata, stage / "report.html")
        with anndata.settings.override(allow_write_nullable_strings=True):
            adata.write_h5ad(stage / "result.h5ad")
        out.mkdir(parents=True, exist_ok=True)
        written = [path.replace(out / path.name).name for path in list(stage.iterdir())]
    if stale := [name for name in _OUTPUTS if name not in written and (out / name).exists()]:
        logger.warning(f"These files in {out} are not from this run: {', '.join(stale)}")


def _summarise(adata: AnnData, out: Path) -> None:
    results = _state.Results(adata, "vcgh")
    states = results.regions["state"]
    _say(f"Found {(states == 'gain').sum():,} gains and {(states == 'loss').sum():,} losses.")
    if results.is_cells or adata.n_obs <= _MOST_KARYOTYPES:
        lines = get.karyotype(adata)
        for name, line in lines.head(_MOST_KARYOTYPES).items():
            _say(f"  {name}: {line}")
        if len(lines) > _MOST_KARYOTYPES:
            _say(f"  and {len(lines) - _MOST_KARYOTYPES:,} more")
    if results.has(_state.COMPARE_DNA):
        overall = get.concordance(adata, by="overall").iloc[0]
        _say(f"Against DNA: r {overall['r']:.2f}, F1 {overall['gain_f1']:.2f} (gain), {overall['loss_f1']:.2f} (loss).")
    _say(f"Open {out / 'report.html'}")
