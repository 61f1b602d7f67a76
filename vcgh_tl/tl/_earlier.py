"""Running an earlier step, where its stored result will not do."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from .. import _rows, _slots
from .._logging import logger
from .._options import merged


def ensure(results: _slots.Results, step: Callable[..., Any], options: Mapping[str, Any]) -> None:
    """Run `lod_scan`, or a step after it, if it has not run, if it is passed options, or if rows were relabelled."""
    if options or not results.has(step.__name__) or not results.has("lod_scan") or _relabelled(results):
        rerun(results, step, results.options(step.__name__), options)


def rerun(
    results: _slots.Results, step: Callable[..., Any], stored: Mapping[str, Any], options: Mapping[str, Any]
) -> None:
    """Run `step` with `options`, and for the rest with the `stored` ones."""
    logger.info(f"Running tl.{step.__name__}.")
    step(results.adata, key=results.key, **merged(stored, options))


def _relabelled(results: _slots.Results) -> bool:
    """Whether `obs` now names other references or groups than the scan had. Fewer rows are no change."""
    adata, scan = results.adata, results.options("lod_scan")
    if "calls" in scan:
        groupby, is_reference = scan.get("groupby"), results["groups"]["reference"].reindex(results["group"]).to_numpy()
        references = results.options("log_ratio") | scan
    elif results.has("log_ratio"):
        groupby, is_reference = results.options("ternarize").get("groupby"), results["reference"].to_numpy()
        references = results.options("log_ratio")
    else:
        return False
    if _rows.references_changed(adata, references, is_reference):
        return True
    if groupby not in adata.obs:
        return False
    now = _rows.group_labels(adata, groupby, is_reference, pool_unlabelled=results.is_cells).codes
    pairs = pd.DataFrame({"now": now, "before": pd.Categorical(results["group"]).codes}).drop_duplicates()
    return not (pairs["now"].is_unique and pairs["before"].is_unique)
