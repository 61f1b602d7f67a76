"""Counts of simulated cells."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .._core.kernels import Array, row_blocks
from ._endometrial import endometrial

_NORMAL_TYPES = ["T or NK", "myeloid", "fibroblast"]


@cache
def real_levels() -> pd.DataFrame:
    """Log2 expression of a normal tissue for each type of cell."""
    adata = endometrial()
    return adata[adata.obs["tissue"] == "normal"].to_df().iloc[: 1 + len(_NORMAL_TYPES)]


def draw_cells(
    levels: pd.DataFrame,
    dna: pd.DataFrame,
    n_tumour: int,
    n_normal: int,
    clones: Sequence[float],
    programs: Array,
    depth: int,
    random: np.random.Generator,
) -> AnnData:
    """Overdispersed counts of the clones of `dna` (genes x clones) and of normal cells, in random order."""
    limits = np.round(np.cumsum(clones) / np.sum(clones) * n_tumour)
    kind = np.r_[np.searchsorted(limits, np.arange(n_tumour), "right"), len(clones) + np.arange(n_normal) % 3]
    kind = random.permutation(kind)
    genes, shape = levels.columns, levels.shape
    types = (
        levels.to_numpy() + random.normal(0, 0.4, shape) + random.normal(0, 2, shape) * (random.random(shape) < 0.05)
    )
    means = np.vstack([types[0] + dna.to_numpy().T, types[1:]]).astype(np.float32)

    blocks = []
    for cells in row_blocks(len(kind), 500):
        n = cells.stop - cells.start
        rates = np.exp2(means[kind[cells]] + random.standard_normal((n, len(programs)), np.float32) @ programs)
        rates *= random.standard_gamma(3, rates.shape, np.float32)
        rates *= depth * random.lognormal(0, 0.35, (n, 1)) / rates.sum(axis=1, keepdims=True)
        blocks.append(sparse.csr_matrix(random.poisson(rates).astype(np.float32)))
    obs = {
        "tissue": pd.Categorical.from_codes((kind >= len(clones)) * 1, ["tumour", "normal"]),
        "cell_type": pd.Categorical.from_codes(np.maximum(kind - len(clones) + 1, 0), ["tumour", *_NORMAL_TYPES]),
        "clone": pd.Categorical.from_codes(np.where(kind < len(clones), kind, -1), list(dna.columns)),
    }
    names = [f"cell_{i + 1}" for i in range(len(kind))]
    return AnnData(
        sparse.vstack(blocks, "csr"), obs=pd.DataFrame(obs, names), var=pd.DataFrame(index=genes), varm={"dna": dna}
    )
