"""Coordinates in the user's own tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ._builds import evident_genome
from ._chromosomes import normalise_chromosomes

# As written by pyranges, infercnvpy, bioframe, Bioconductor, BioMart and UCSC.
_SPELLINGS = (
    ("chromosome", "chrom", "chr", "seqnames", "seqname", "chromosome_name", "chromosome/scaffold name"),
    ("start", "start_position", "gene_start", "gene start (bp)", "chromstart"),
    ("end", "stop", "end_position", "gene_end", "gene end (bp)", "chromend"),
)


def coordinate_columns(columns: Iterable[str]) -> list[str]:
    """The columns that hold chromosome, start and end, in any case; empty unless all three are there."""
    # Reversed, so that the first of two spellings wins.
    by_name = {str(column).strip().lstrip("#").lower(): column for column in reversed(list(columns))}
    found = [next((by_name[name] for name in names if name in by_name), None) for names in _SPELLINGS]
    return [column for column in found if column is not None] if None not in found else []


def _base_pairs(column: pd.Series, source: str) -> pd.Series:
    values = column.astype(object).reset_index(drop=True)
    given = values.notna() & ~values.isin(["", ".", "NA", "N/A", "nan", "NaN"])
    numbers = pd.to_numeric(values.where(given), errors="coerce").astype(float)
    if (wrong := given & ~(numbers.between(0, 2**53) & (numbers == np.floor(numbers)))).any():
        row = int(wrong.argmax())
        raise ValueError(
            f"Column {column.name!r} of {source} must hold base pairs as whole numbers from 0 up, with no separators, "
            f"but row {row + 1} has {values[row]!r}. Correct it, or leave it empty."
        )
    return numbers


def read_coordinates(table: pd.DataFrame, columns: list[str], source: str) -> tuple[pd.DataFrame, str]:
    """`Chromosome`, `Start` and `End` in standard types, all missing where one is, and the evident genome or ""."""
    first, second = (_base_pairs(table[column], source) for column in columns[1:])
    # Some tables give the genes of the minus strand end first.
    start, end = np.minimum(first, second), np.maximum(first, second)
    names = table[columns[0]].astype(object).where(start.notna().to_numpy())
    genome = evident_genome(names, start, end)
    chromosome = normalise_chromosomes(names, human=genome.startswith("GRCh"))
    limits = pd.DataFrame({"Start": start, "End": end}).astype("Int64")
    limits.loc[chromosome.isna()] = pd.NA
    return limits.assign(Chromosome=chromosome)[["Chromosome", "Start", "End"]], genome
