"""Known cancer genes."""

from functools import cache

import numpy as np
import pandas as pd

from .._core.kernels import Array
from ._identifiers import match_genes
from ._identity import Identities
from ._tables import gene_table, read_table


@cache
def drivers(genome: str) -> pd.DataFrame:
    """`symbol`, `ensembl`, position, `role` ("oncogene" or "suppressor") and `source`, in genome order.

    In mouse they are the genes of the same symbols. A `genome` of "" has none.
    """
    listed = read_table("drivers")
    rows = match_genes(listed["symbol"], genome or "GRCh38")
    found = (rows >= 0) & bool(genome)
    genes = gene_table(genome or "GRCh38", descriptions=False).iloc[rows[found]]
    genes = genes[["symbol", "ensembl", "Chromosome", "Start", "End"]].join(
        listed[found].set_axis(genes.index)[["role", "source"]]
    )
    return genes.sort_values(["Chromosome", "Start"], ignore_index=True)


def driver_signs(known: Identities) -> Array:
    """For each gene: 1 for an oncogene, -1 for a suppressor, and 0 otherwise."""
    table = drivers(known.genome).drop_duplicates("ensembl")
    signs = np.where(table["role"] == "oncogene", 1, -1)
    return np.r_[signs, 0][pd.Index(table["ensembl"].to_numpy(object)).get_indexer(known.ids)].astype(np.int8)
