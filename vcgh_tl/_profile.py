"""A normal profile from outside the object."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from . import _blocks
from ._core.kernels import Array


def outside_profile(adata: AnnData, reference: Any) -> Array:
    """A reference from outside as one value per gene of `adata`, NaN for genes that it lacks."""
    if isinstance(reference, AnnData):
        reference = pd.DataFrame(_blocks.as_dense(_blocks.matrix_of(reference, None)), columns=reference.var_names)
    if isinstance(reference, pd.DataFrame):
        by_column = reference.columns.isin(adata.var_names).sum() >= reference.index.isin(adata.var_names).sum()
        reference = reference.mean(axis=0 if by_column else 1)
    if isinstance(reference, pd.Series):
        if not reference.index.equals(adata.var_names):
            names = reference.index.astype(str)
            if (share := adata.var_names.isin(names).mean()) < 0.2:
                raise ValueError(
                    f"The reference has only {share:.0%} of the genes: it has names such as {list(names[:3])}, and "
                    f"var_names such as {list(adata.var_names[:3])}."
                )
            reference = reference.groupby(names).mean().reindex(adata.var_names)
        reference = reference.to_numpy(float, na_value=np.nan)
    profile = np.asarray(reference, np.float32)
    if profile.ndim not in (1, 2) or profile.shape[-1] != adata.n_vars:
        raise ValueError(f"A reference without gene names needs {adata.n_vars:,} values, not shape {profile.shape}.")
    return np.atleast_2d(profile).mean(axis=0)
