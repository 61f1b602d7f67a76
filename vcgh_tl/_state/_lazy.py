"""Objects from `read_lazy`, whose tables and small arrays are still on disk."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from anndata import AnnData


def loaded(value: Any) -> Any:
    """A table, an array or a dictionary of them, in memory."""
    if hasattr(value, "to_memory"):
        return value.to_memory()
    if isinstance(value, Mapping):
        return {name: loaded(item) for name, item in value.items()}
    return value.compute() if hasattr(value, "__dask_graph__") else value


def load_tables(adata: AnnData) -> None:
    """Bring `obs` and `var` into memory."""
    for name in ("obs", "var"):
        if not isinstance(frame := getattr(adata, name), pd.DataFrame):
            setattr(adata, name, frame.to_memory())


def with_tables(adata: AnnData) -> AnnData:
    """`adata` or, so that reading does not change it, a stand-in that has `obs` and `var` in memory."""
    if isinstance(adata.obs, pd.DataFrame) and isinstance(adata.var, pd.DataFrame):
        return adata
    matrices = {
        place: {name: value for name, value in getattr(adata, place).items() if name and not hasattr(value, "iloc")}
        for place in ("layers", "obsm", "varm", "varp")
    }
    return AnnData(adata.X, obs=loaded(adata.obs), var=loaded(adata.var), uns=dict(adata.uns), **matrices)
