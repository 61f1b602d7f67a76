"""Where the rows lie on a slide."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from . import _rows, _state
from ._core.cells.spots import neighbour_graph
from ._core.kernels import Array


def places(adata: AnnData) -> Array:
    """Rows x 2, from `obsm["spatial"]`."""
    if "spatial" not in adata.obsm:
        raise KeyError("There are no coordinates in obsm['spatial'].")
    return np.asarray(adata.obsm["spatial"], float)[:, :2]


def sections(adata: AnnData, settings: _state.LogRatio) -> pd.Categorical:
    """Each row's section: its patient, its batch and squidpy's `library_id`, as far as those are there."""
    columns = [
        name for name in dict.fromkeys([settings.patient_key, settings.batch_key, "library_id"]) if name in adata.obs
    ]
    labels = [pd.Series(_rows.as_labels(adata.obs[name])).astype(object).fillna("") for name in columns]
    return pd.Categorical(
        labels[0].str.cat(labels[1:], sep=" ") if len(labels) > 1 else labels[0] if labels else [""] * adata.n_obs
    )


def graph(adata: AnnData, settings: _state.LogRatio) -> sparse.csr_array | None:
    """Which spots touch, or None if the rows are not spots."""
    return neighbour_graph(places(adata), sections(adata, settings).codes) if "spatial" in adata.obsm else None
