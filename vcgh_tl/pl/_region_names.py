"""From common regions to their names, and back."""

import numpy as np
import pandas as pd

from .. import _genome, _state


def region_names(table: pd.DataFrame) -> list[str]:
    """The cytoband of each region, or failing that its position."""
    return [
        band or f"{str(chromosome).removeprefix('chr')}:{(start + end) / 2e6:.1f} Mb"
        for band, chromosome, start, end in table[["cytoband", "Chromosome", "Start", "End"]].itertuples(index=False)
    ]


def find_region(results: _state.Results, table: pd.DataFrame, wanted: int | str) -> int:
    """The row of `table` for a number, a name, a band or a gene. A minimal region goes before wider limits."""
    names = region_names(table)
    known = f"The regions are {dict(enumerate(names[:10]))}{' and more' if len(names) > 10 else ''}."
    if not isinstance(wanted, str):
        if isinstance(wanted, bool) or not isinstance(wanted, int | np.integer):
            raise TypeError(f"region must be a number, a cytoband or a gene, not {wanted!r}.")
        if not 0 <= wanted < len(table):
            raise KeyError(f"There is no region {wanted}. {known}")
        return int(wanted)
    if wanted in names:
        return names.index(wanted)
    if (places := _places(results, wanted)).empty:
        raise KeyError(f"{wanted!r} is neither a cytoband nor a placed gene. {known}")
    own = places[places["Chromosome"] == places["Chromosome"].iloc[0]]
    beside = table["Chromosome"].astype(str) == str(own["Chromosome"].iloc[0])
    for start, end in (("Start", "End"), ("wide_start", "wide_end")):
        if len(rows := np.flatnonzero(beside & (table[start] < own["End"].max()) & (table[end] > own["Start"].min()))):
            return int(rows[0])
    raise KeyError(f"No common region holds {wanted!r}. {known}")


def _places(results: _state.Results, name: str) -> pd.DataFrame:
    """The intervals of a gene, or of the bands whose names begin so."""
    genes, var = results.genes, results.adata.var
    if len(found := var.loc[var.index == name, ["Chromosome", "Start", "End"]].dropna()):
        return found
    symbols = pd.Index(_genome.symbols(genes, results.genome)).str.upper()
    if len(found := genes[(genes.index == name) | (symbols == name.upper())]) or not results.genome:
        return found
    bands, name = _genome.cytobands(results.genome), name.removeprefix("chr")
    labels = bands["Chromosome"].astype(str).str.removeprefix("chr") + bands["name"].astype(str)
    # A bare number would match chromosome 1 with 10 to 19.
    return bands[labels.str.startswith(name) & ("p" in name or "q" in name)]
