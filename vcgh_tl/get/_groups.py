"""From the rows of an object to the groups whose results they share."""

import numpy as np
import pandas as pd

from .. import _rows, _slots
from .._core.kernels import Array


def group_rows(results: _slots.Results) -> Array:
    """For each row of the object, its row in the stored table of groups."""
    labels = pd.Categorical(results["group"])
    rows = np.r_[results["groups"].index.get_indexer(labels.categories), -1][labels.codes]
    if (rows < 0).any():
        raise ValueError(f"{np.sum(rows < 0):,} rows were not in the scan. Run `pp.log_ratio` and `tl.lod_scan` again.")
    return rows


def group_names(results: _slots.Results) -> pd.Index:
    """The name of each stored group. A group that was one row goes by that row's present name."""
    names, rows = results["groups"].index.to_numpy(object, copy=True), group_rows(results)
    if not results.settings("lod_scan")["pooled_used"]:
        names[rows] = results.adata.obs_names
    return pd.Index(names)


def cohort_groups(results: _slots.Results) -> Array:
    """The groups that cohort statistics count: in the object, callable, and not references. In order of their names."""
    groups = results["groups"]
    present = np.unique(group_rows(results))
    present = present[(groups["callable"] & ~groups["reference"]).to_numpy()[present]]
    return present[np.argsort(groups.index.to_numpy(object)[present])]


def cohort_print(results: _slots.Results) -> str:
    """A digest of the groups that count."""
    return _rows.fingerprint(results["groups"].index[cohort_groups(results)])


def check_cohort(results: _slots.Results, step: str) -> None:
    """Refuse a result that was made from other groups than the object now holds."""
    results.settings(step)
    _rows.check_rows(results, step, results["groups"].index[cohort_groups(results)])
