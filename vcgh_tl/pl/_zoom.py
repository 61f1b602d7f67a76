"""The part of the genome that `chromosomes=` or `region=` asks for, and the genes to name there."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .. import _genome, _state
from ._genome_axis import Chromosomes, GenomeAxis
from ._places import Place, find_place

_FLANK = 2_000_000  # base pairs beside a gene: enough for most amplicons
_FLANKING_GENES = 8  # on sparse platforms, so that there is something to compare it with


def zoomed_axis(
    results: _state.Results, loci: pd.DataFrame, chromosomes: Chromosomes, region: str | None
) -> tuple[GenomeAxis, Place | None]:
    """The axis, and the place that `region` names."""
    if region is None:
        return GenomeAxis.of(loci, results.genome, chromosomes), None
    if chromosomes is not None:
        raise ValueError("Pass chromosomes= or region=, not both.")
    if not isinstance(region, str):
        raise TypeError(f"region must be text, such as '17q12' or 'ERBB2', not {region!r}.")
    known = _genome.chromosomes_of(loci)
    # A bare number is a chromosome before it is an Entrez ID.
    if region in known or f"chr{region}" in known:
        axis = GenomeAxis.of(loci, results.genome, region)
        return axis, Place(axis.names[0], 0, int(axis.edges[-1]))
    if (place := find_place(results, region)) is None:
        bands = "an arm ('17q'), a band ('17q12'), " if results.genome else ""
        raise KeyError(
            f"region={region!r} is not a scanned chromosome, {bands}a range ('chr17:39,000,000-40,500,000') or a "
            f"placed gene.{'' if results.genome else ' Arms and bands need a known genome build.'}"
        )
    axis = GenomeAxis.of(loci, results.genome, place.chromosome)
    start, end = _with_flanks(place, axis.place(results.genes)) if place.gene else place[1:3]
    if start >= axis.edges[-1]:
        raise ValueError(f"region={region!r} lies past the end of {axis.names[0]}, at {axis.edges[-1]:,.0f}.")
    return replace(axis, view=(max(start, 0), min(end, axis.edges[-1]))), place


def _with_flanks(place: Place, centres: np.ndarray) -> tuple[float, float]:
    distances = np.sort(np.abs(centres[np.isfinite(centres)] - (place.start + place.end) / 2))
    flank = max(_FLANK, distances[: 2 * _FLANKING_GENES].max())
    return place.start - flank, place.end + flank


def genes_to_name(results: _state.Results, axis: GenomeAxis, place: Place) -> pd.DataFrame:
    """`symbol`, position and `x` of the gene that was asked for, if any, and then of the drivers in view."""
    columns = ["symbol", "Chromosome", "Start", "End"]
    rows = [(place.gene, axis.names[0], place.start, place.end)] if place.gene else []
    rows += _genome.drivers(results.genome)[columns].itertuples(index=False, name=None)
    table = pd.DataFrame(rows, columns=columns).drop_duplicates("symbol")
    table["x"] = axis.place(table)
    return table[table["x"].between(*axis.limits)]
