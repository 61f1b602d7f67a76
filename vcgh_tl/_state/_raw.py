"""Steps that read `raw`, and store their results in an object that has fewer genes."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
from anndata import AnnData

from ._slots import SLOTS

_POSITIONS = ["Chromosome", "Start", "End"]


@contextmanager
def on_raw(adata: AnnData, key: str) -> Iterator[AnnData]:
    """An object with the genes and values of `raw`. Its results go to `adata`, as if the other genes were then dropped.

    What is stored by gene is also kept whole in `uns` and `obsm`, for later steps.
    """
    if adata.raw is None:
        raise ValueError("use_raw=True, but the object has no `raw`. Pass use_raw=False.")
    names = adata.raw.var_names
    if not names.is_unique or ((columns := names.get_indexer(adata.var_names)) < 0).any():
        raise ValueError("use_raw=True needs distinct names in `raw.var_names`, with all of `var_names` among them.")
    kept = adata.uns.get(label := f"{key}_raw", {})
    kept = kept if "var" in kept and kept["var"].index.equals(names) else {"var": adata.raw.var}
    layers = {
        slot.label.format(key=key)
        for slot in SLOTS.values()
        if slot.place == "layers" and slot.step.chain[-1].uses_positions
    }
    whole = AnnData(
        adata.raw.X,
        obs=adata.obs.copy(),
        var=kept["var"].copy(),
        uns=dict(adata.uns),
        obsm={name: value for name, value in adata.obsm.items() if name not in {f"{each}_raw" for each in layers}},
        varm=kept.get("varm"),
        layers={name: adata.obsm[f"{name}_raw"] for name in layers if f"{name}_raw" in adata.obsm},
    )
    yield whole
    adata.obs, adata.obsm, adata.uns = whole.obs, dict(whole.obsm), dict(whole.uns)
    adata.uns[label] = {"var": whole.var, "varm": dict(whole.varm)}
    added = whole.var.columns.difference(adata.raw.var.columns, sort=False).union(_POSITIONS, sort=False)
    adata.var = adata.var.assign(**whole.var.iloc[columns].filter(added).set_axis(adata.var_names))
    for name, value in whole.varm.items():
        adata.varm[name] = value.iloc[columns] if isinstance(value, pd.DataFrame) else value[columns]
    for name in layers & set(whole.layers):
        adata.layers[name], adata.obsm[f"{name}_raw"] = whole.layers[name][:, columns], whole.layers[name]
