"""Where gene positions are stored. All analyses of an object share them."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .._core.kernels import Array
from .._rows import label_hashes

POSITION_COLUMNS = ["Chromosome", "Start", "End", "cytoband", "arm"]
ANNOTATION = "vcgh_annotation"


def store_positions(adata: AnnData, positions: pd.DataFrame, *, genome: str, gene_key: str, own: bool) -> None:
    """Write gene positions to `var`, with their build and the column that named the genes ("" for none).

    `own` says that these columns held the user's own coordinates, which a later lookup must not replace.
    """
    for column in POSITION_COLUMNS:
        adata.var[column] = positions[column].array
    adata.uns[ANNOTATION] = {"genome": genome, "gene_key": gene_key} | ({"own": True} if own else {})


def has_positions(adata: AnnData) -> bool:
    """Whether `pp.annotate_genes` has placed the genes."""
    return ANNOTATION in adata.uns and all(column in adata.var for column in POSITION_COLUMNS)


def same_positions(adata: AnnData, positions: pd.DataFrame, genome: str) -> bool:
    """Whether the genes already lie there."""
    return (
        has_positions(adata)
        and genome == genome_of(adata)
        and np.array_equal(position_hashes(adata.var), position_hashes(positions))
    )


def position_hashes(var: pd.DataFrame) -> Array:
    """A number for each gene's position."""
    start, end = (pd.util.hash_array(var[name].to_numpy(float, na_value=-1)) for name in ("Start", "End"))
    return label_hashes(var["Chromosome"]) + (start + 3 * end).astype(np.uint32)


def genome_of(adata: AnnData) -> str:
    """The build of the gene positions, or "" if it is not known."""
    return str(adata.uns.get(ANNOTATION, {}).get("genome", ""))


def gene_names(adata: AnnData) -> pd.Index:
    """The identifiers that placed the genes: `var_names`, or the column that `gene_key` named."""
    column = str(adata.uns.get(ANNOTATION, {}).get("gene_key", ""))
    return pd.Index(adata.var[column].astype(object).fillna("")).astype(str) if column in adata.var else adata.var_names


def positions_were_looked_up(adata: AnnData) -> bool:
    """Whether the position columns of `var` came from a gene table or an annotation, and not from the user."""
    return ANNOTATION in adata.uns and not adata.uns[ANNOTATION].get("own", False)
