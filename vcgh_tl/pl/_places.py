"""From the name of a place in the genome to its limits."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import _genome, _state
from .._gene_names import GeneNames

_RANGE = re.compile(r"(.+):([\d,_]*\d)[-\N{EN DASH}]([\d,_]*\d)")
_BANDS = re.compile(r"(?:chr)?(\d+|[XY])([pq][A-H]?[\d.]*)(?:[-\N{EN DASH}]\1?([pq][A-H]?[\d.]*))?")


class Place(NamedTuple):
    """0-based and half-open. `gene` is its symbol, if a gene was named."""

    chromosome: str
    start: int
    end: int
    gene: str = ""


def find_place(results: _state.Results, name: str) -> Place | None:
    """A range as genome browsers write it, an arm, one band or several, or a gene."""
    if typed := _RANGE.fullmatch(name.replace(" ", "")):
        first, last = (int(re.sub("[,_]", "", number)) for number in typed.groups()[1:])
        if last < max(first, 1):
            raise ValueError(f"The range {name!r} ends before it starts.")
        return Place(typed[1], max(first - 1, 0), last)
    if name not in results.adata.var_names and (bands := _BANDS.fullmatch(name)):
        return _bands(results.genome, f"chr{bands[1]}", [bands[2], bands[3] or bands[2]])
    names = GeneNames(results.adata)
    try:
        gene = names.places(name).dropna()
    except KeyError:
        gene = results.genes[results.genes.index == name]  # it may have been dropped since the scan
    if gene.empty:
        return None
    chromosome, start, end = gene[["Chromosome", "Start", "End"]].iloc[0]
    return Place(str(chromosome), int(start), int(end), str(names.symbols_of([name])[0]))


def _bands(genome: str, chromosome: str, names: list[str]) -> Place | None:
    if not genome:
        return None
    bands = _genome.cytobands(genome)
    bands = bands[bands["Chromosome"] == chromosome]
    named = np.array([bands["name"].str.startswith(name) for name in names], bool)
    if not named.any(axis=1).all():
        return None
    chosen: pd.DataFrame = bands[named.any(axis=0)]
    return Place(chromosome, int(chosen["Start"].min()), int(chosen["End"].max()))
