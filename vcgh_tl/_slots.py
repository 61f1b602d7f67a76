"""Where results are stored in an AnnData object."""

import pandas as pd
from anndata import AnnData

POSITION_COLUMNS = ["Chromosome", "Start", "End", "cytoband", "arm"]


def store_positions(adata: AnnData, positions: pd.DataFrame, *, genome: str, gene_key: str) -> None:
    """Write gene positions to `var`, with their build and the column that named the genes ("" for none)."""
    for column in POSITION_COLUMNS:
        adata.var[column] = positions[column].array
    adata.uns["vcgh_annotation"] = {"genome": genome, "gene_key": gene_key}
