"""Tables of DNA segments."""

import re

import numpy as np
import pandas as pd

from .._core.kernels import Array
from ._coordinates import read_coordinates
from ._order import chromosomes_of, genome_keys

# As written by DNAcopy, GISTIC2, the GDC, CNVkit and this package.
_COLUMNS = {
    "sample": r"sample(id|name)?|id|gdcaliquot(id)?|tumou?rsamplebarcode|trackname|name",
    "Chromosome": r"chr(om(osome)?)?|seqnames?",
    "Start": r"(loc|chrom|seg)?start(pos(ition)?|bp)?",
    "End": r"(loc|chrom|seg)?(end|stop)(pos(ition)?|bp)?",
    "log2_ratio": r"log2?(ratio|r)?|seg(ment)?(mean|cn)|value|mean",
}


def segment_columns(table: pd.DataFrame) -> dict[str, str]:
    """The table's own name for each of the standard columns that it has."""
    bare = {column: re.sub(r"[\W_]", "", str(column)).lower() for column in table.columns}
    found = {name: [c for c in bare if re.fullmatch(pattern, bare[c])] for name, pattern in _COLUMNS.items()}
    return {name: columns[0] for name, columns in found.items() if columns}


def standard_segments(table: pd.DataFrame, columns: dict[str, str], source: str) -> tuple[pd.DataFrame, str]:
    """`sample`, `Chromosome`, `Start`, `End` and `log2_ratio` of the placed rows, and the evident genome or "".

    The index gives each row's position in `table`.
    """
    if missing := [name for name in _COLUMNS if name not in columns]:
        raise ValueError(f"No column of {source} gives {', '.join(missing)}. It has {list(table.columns)}.")
    segments, genome = read_coordinates(table, [columns[name] for name in ("Chromosome", "Start", "End")], source)
    values = pd.to_numeric(table[columns["log2_ratio"]], errors="coerce")
    if (wrong := values.isna() & table[columns["log2_ratio"]].notna()).any():
        row = int(wrong.argmax())
        raise ValueError(
            f"Column {columns['log2_ratio']!r} of {source} must hold numbers, but row {row + 1} has "
            f"{table[columns['log2_ratio']].iloc[row]!r}."
        )
    segments.insert(0, "sample", table[columns["sample"]].astype(str).to_numpy(object))
    segments = segments.assign(log2_ratio=values.to_numpy(float, na_value=np.nan)).dropna(subset="Chromosome")
    return segments.astype({"Start": np.int64, "End": np.int64}), genome


def paint(segments: pd.DataFrame, rows: Array, places: pd.DataFrame, out: Array) -> None:
    """Write each segment's `log2_ratio` into its row of `out`, at the `places` whose centres it holds.

    Where segments overlap the shorter wins, as the more specific. A row of -1 is skipped.
    """
    chromosomes = chromosomes_of(places)
    keys = genome_keys(places, chromosomes)
    order = np.argsort(keys)
    start, end = (segments[column].to_numpy(float) for column in ("Start", "End"))
    first, stop = (np.searchsorted(keys[order], genome_keys(segments, chromosomes, limit)) for limit in (start, end))
    values = segments["log2_ratio"].to_numpy(float)
    useful = np.flatnonzero((stop > first) & (rows >= 0) & np.isfinite(values))
    for i in useful[np.argsort((start - end)[useful], kind="stable")]:
        out[rows[i], order[first[i] : stop[i]]] = values[i]
