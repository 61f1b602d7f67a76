"""What the values are: their scale, and whether they come from tissue or from cells."""

from typing import Any, Literal, cast, get_args

import numpy as np
from anndata import AnnData

from .. import _blocks
from .._core.kernels import Array
from .._core.model import scales
from .._logging import logger
from .._options import check_choice

Mode = Literal["bulk", "cells"]
_ROWS = 16
_COLUMNS = 500
_FEW_GENES = 5000
_RAW = "Pass the counts or log-normalised values with layer=, or use `adata.raw.to_adata()`."


def describe(adata: AnnData, sample: Any, *, layer: str | None, scale: str, mode: str) -> tuple[scales.Scale, Mode]:
    """Settle `scale` and `mode` from a sample of the rows, and refuse values that cannot show copy number."""
    check_choice("scale", scale, ["auto", "counts", *get_args(scales.Scale)])
    check_choice("mode", mode, ["auto", *get_args(Mode)])
    values = _finite(sample[:_ROWS])
    if scale == "auto":
        if scales.looks_standardised(_finite(sample[:, :: adata.n_vars // _COLUMNS + 1])):
            raise ValueError(
                f"The values look like z-scores of each gene (`sc.pp.scale`), which hide the size of a change. {_RAW} "
                "If they are log2 ratios, say scale='log_ratio'."
            )
        scale = scales.detect_scale(values, _recorded_logarithm(adata) if layer is None else None)
        logger.info(f"Reading the values as scale={scale!r}.")
    if mode == "auto":
        mode = "cells" if scale != "log_ratio" and scales.looks_like_cells(values) else "bulk"
        logger.info(f"Reading the rows as mode={mode!r}.")
    if adata.n_vars <= _FEW_GENES and "highly_variable" in adata.var and adata.var["highly_variable"].all():
        raise ValueError(
            f"Only {adata.n_vars:,} highly variable genes are left. Copy number shows in the many steady genes. Run "
            "this before subsetting, or on `adata.raw.to_adata()`; a layer= has lost the same genes."
        )
    return cast(scales.Scale, "linear" if scale == "counts" else scale), cast(Mode, mode)


def _finite(block: Any) -> Array:
    values = _blocks.as_dense(block)
    return np.where(np.isfinite(values), values, np.float32(0))


def _recorded_logarithm(adata: AnnData) -> scales.Scale | None:
    """The base that `sc.pp.log1p` says it used."""
    if "log1p" not in adata.uns:
        return None
    bases: dict[Any, scales.Scale] = {2: "log2", 10: "log10"}
    return bases.get(adata.uns["log1p"].get("base"), "log1p")


def check_profile_scale(profile: Array, scale: scales.Scale) -> None:
    """Refuse a reference that is linear where the data are logarithms, or the other way round."""
    known = profile[np.isfinite(profile) & (profile != 0)]
    if not len(known):
        return
    is_linear = known.max() > 50 * np.median(np.abs(known)) or np.mean(known > 30) > 0.01
    if scale != "linear" and np.mean(known > 30) > 1e-3:
        raise ValueError(f"The reference looks linear, but the data are {scale}. Give both on one scale.")
    if scale == "linear" and not is_linear and 3 < np.median(known) < 16 and known.max() < 25:
        raise ValueError("The reference looks like logarithms, but the data are linear. Give both on one scale.")
