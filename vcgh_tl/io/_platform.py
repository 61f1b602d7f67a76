"""The genes of an array's probes, from a GEO platform table or a chip file."""

import csv
import re
from os import PathLike
from pathlib import Path

import pandas as pd
from anndata import AnnData

from .._logging import logger
from ._excel import as_text_file
from ._text import MISSING, find_format, open_text

# In order of preference.
_COLUMNS = {
    "symbol": ["(gene|hgnc|mgi|hugo)?symbols?", "geneassignment", "ilmngene", "gene", "genename", "orf"],
    "entrez": ["entrez(gene)?(id)?", "geneid", "locuslink(id)?", "gene"],
    "ensembl": ["ensembl(gene)?(id)?"],
}


def read_platform(path: str | PathLike[str]) -> pd.DataFrame:
    """Those of `symbol`, `entrez` and `ensembl` that the file has, by probe. Several genes are joined by ` /// `."""
    with as_text_file(path) as text:
        with open_text(text) as file:
            skip = next(
                (n for n, line in enumerate(file) if line.strip('\t;,"\r\n ') and line.lstrip('"')[0] not in "^!#"), 0
            )
        form = find_format(text, skip=skip)
        header = form.first_row
        # Not pandas: a family file goes on, after the platform, with every sample's table.
        with open_text(text) as file:
            lines = (line for n, line in enumerate(file, start=1) if n > form.first_line)
            rows = []
            for line in lines:
                if line.lstrip('"').startswith("!platform_table_end"):
                    break
                row = _cells(line.rstrip("\n"), form.delimiter)
                rows.append([cell.strip() for cell in row[: len(header)]] + [""] * (len(header) - len(row)))
    table = pd.DataFrame(rows, columns=range(len(header)), dtype=object)
    table = table[table[0] != ""]
    bare = [re.sub(r"[\W_]", "", name).lower() for name in header]
    found = {}
    for name, patterns in _COLUMNS.items():
        for i in (i for pattern in patterns for i in range(1, len(bare)) if re.fullmatch(pattern, bare[i])):
            cells = table[i].map(_assigned_symbols) if bare[i] == "geneassignment" else table[i]
            cells = cells[~cells.astype(str).str.lower().isin([*MISSING, "---"])]
            if len(cells) and (2 * sum(cell[0].isdecimal() for cell in cells) > len(cells)) == (name == "entrez"):
                found[name] = _by_probe(table[0][cells.index], cells)
                break
    if not found:
        raise form.error(form.first_line, header[:20], "but no column of genes. Name one 'Gene Symbol'.")
    return pd.DataFrame(found).reindex(table[0].unique())


def _cells(line: str, delimiter: str) -> list[str]:
    # GEO does not quote, so a quote with no partner is part of a description.
    if line.count('"') % 2:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _assigned_symbols(cell: str) -> str:
    """The symbols of Affymetrix's `accession // symbol // title /// ...`."""
    fields = [assignment.split(" // ") for assignment in cell.split(" /// ")]
    return " /// ".join(dict.fromkeys(field[1] for field in fields if len(field) > 1))


def _by_probe(probes: pd.Series, cells: pd.Series) -> pd.Series:
    genes: dict[str, dict[str, None]] = {}
    for probe, cell in zip(probes, cells, strict=True):
        genes.setdefault(probe, {})[cell] = None
    return pd.Series({probe: " /// ".join(names) for probe, names in genes.items()}, dtype=object)


def name_probes(adata: AnnData, platform: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Add the platform's columns to `var`."""
    known, name = adata.var_names.isin(platform.index), Path(path).name
    if known.sum() < max(1, 0.2 * min(adata.n_vars, len(platform))):
        raise ValueError(
            f"Only {known.sum():,} of {adata.n_vars:,} rows ({list(adata.var_names[:3])}) are probes of {name} "
            f"({list(platform.index[:3])}). Give the array's own platform file, or none if the rows are genes already."
        )
    for column, genes in platform.items():
        adata.var[column] = pd.Categorical(genes.reindex(adata.var_names))
    logger.info(f"{name} has {known.sum():,} of the {adata.n_vars:,} probes; added {list(platform.columns)} to var.")
