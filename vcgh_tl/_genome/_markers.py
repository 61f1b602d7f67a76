"""Genes that mark the normal cells found in most solid tumours."""

from functools import cache

import numpy as np
import pandas as pd

from .._core.kernels import Array
from ._identifiers import match_genes
from ._tables import gene_table

# The least likely to be the tumour itself come first.
LINEAGES = {
    "T or NK": "PTPRC CD2 CD3D CD3E CD3G CD7 LCK NKG7 CORO1A CD52",
    "myeloid": "TYROBP FCER1G AIF1 LAPTM5 CSF1R C1QA C1QB CD14 SPI1 LST1",
    "endothelial": "PECAM1 VWF CDH5 CLDN5 ESAM RAMP2 FLT1 EMCN",
    "oligodendrocyte": "MOG MAG MOBP ERMN OPALIN KLK6 CNDP1 UGT8",
    "B": "CD79A CD79B MS4A1 BANK1 CD37 MZB1 JCHAIN DERL3 TNFRSF17",
    "fibroblast": "DCN LUM COL1A2 COL3A1 COL6A3 PDGFRB FBN1 COL5A2",
}


@cache
def _rows(genome: str) -> list[Array]:
    return [(rows := match_genes(symbols.split(), genome))[rows >= 0] for symbols in LINEAGES.values()]


def marker_columns(var: pd.DataFrame, genome: str) -> list[Array]:
    """For each lineage, the rows of `var` that are its markers: by position, or by name where the build is unknown."""
    names = np.array([name.upper() for name in var.index.to_numpy(object)], object)
    found = [pd.Index(names).isin(symbols.split()) for symbols in LINEAGES.values()]
    if genome:
        ends, own = gene_table(genome, descriptions=False)["End"].to_numpy(), var["End"].to_numpy(np.int64, na_value=-1)
        found = [named | np.isin(own, ends[rows]) for named, rows in zip(found, _rows(genome), strict=True)]
    return [np.flatnonzero(flags) for flags in found]
