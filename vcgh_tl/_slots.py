"""Where results are stored in an AnnData object."""

import pandas as pd
from anndata import AnnData

POSITION_COLUMNS = ["Chromosome", "Start", "End", "cytoband", "arm"]


def store_positions(adata: AnnData, positions: pd.DataFrame, *, genome: str, gene_key: str) -> None:
    """Write gene positions to `var`, with their build and the column that named the genes ("" for none)."""
    for column in POSITION_COLUMNS:
        adata.var[column] = positions[column].array
    adata.uns["vcgh_annotation"] = {"genome": genome, "gene_key": gene_key}


def mark_positions_as_own(adata: AnnData) -> None:
    """Record that the stored positions are the user's own coordinates, which a later lookup must not replace."""
    adata.uns["vcgh_annotation"]["own"] = True


def positions_were_looked_up(adata: AnnData) -> bool:
    """Whether the position columns of `var` came from a gene table or an annotation, and not from the user."""
    return "vcgh_annotation" in adata.uns and not adata.uns["vcgh_annotation"].get("own", False)
