"""From the rows of an object to the groups whose results they share."""

import numpy as np
import pandas as pd

from .. import _rows
from .._core.kernels import Array
from ._analysis import Analysis
from ._slots import Slots
from ._steps import LOD_SCAN, TERNARIZE


def group_rows(results: Analysis) -> Array:
    """For each row of the object, its row in the stored table of groups."""
    labels = pd.Categorical(results.group)
    rows = np.r_[results.groups.index.get_indexer(labels.categories), -1][labels.codes]
    if (rows < 0).any():
        raise ValueError(f"{np.sum(rows < 0):,} rows were not in the scan. Run `pp.log_ratio` and `tl.lod_scan` again.")
    return rows


def group_names(results: Analysis) -> pd.Index:
    """The name of each stored group. A group that was one row goes by that row's present name."""
    names, rows = results.groups.index.to_numpy(object, copy=True), group_rows(results)
    if not results.found(LOD_SCAN).pooled:
        names[rows] = results.adata.obs_names
    return pd.Index(names)


def group_table(results: Analysis) -> pd.DataFrame:
    """Each stored group's `kind`, `patient` ("" if there is none or several) and `support`."""
    if results.is_cells and results.holds(Slots.pool_table):
        return results.pool_table.reindex(results.groups.index).astype({"kind": object, "patient": object})
    return pd.DataFrame({"kind": "given", "patient": "", "support": np.nan}, results.groups.index)


def row_patients(results: Analysis) -> pd.Categorical:
    """Each row's patient, or "" if none were named."""
    if results.holds(Slots.patient):
        return pd.Categorical(results.patient)
    return pd.Categorical.from_codes(np.zeros(results.adata.n_obs, np.int8), [""])


def cohort_groups(results: Analysis) -> Array:
    """The groups that cohort statistics count: in the object, callable, and not references. In order of their names."""
    groups, rows = results.groups, group_rows(results)
    present = np.unique(rows)
    counted = groups["callable"] & ~groups["reference"]
    if results.is_cells and results.settings(TERNARIZE).groupby is None:
        counted &= groups.index.isin(results.regions["group"])  # the flat group is the normal cells, not a clone
    table = group_table(results)
    present = present[(counted & ~table["kind"].isin(["normal", "mixed"])).to_numpy()[present]]
    if (table["patient"] != "").any():  # each patient counts once, by the largest of their groups that has a region
        sizes = np.bincount(rows, minlength=len(groups)) + len(rows) * groups.index.isin(results.regions["group"])
        present = present[np.argsort(-sizes[present], kind="stable")]
        present = present[~table["patient"].iloc[present].duplicated().to_numpy()]
    return present[np.argsort(groups.index.to_numpy(object)[present])]


def group_values_of(results: Analysis, column: str, option: str, groups: Array) -> pd.Categorical:
    """The value that a column of `obs` has in each of `groups`."""
    labels = _rows.as_labels(_rows.obs_column(results.adata, option, column))
    known = labels.codes >= 0
    codes = pd.Series(labels.codes[known]).groupby(group_rows(results)[known]).agg(["min", "max"])
    codes = codes.reindex(groups, fill_value=-1)
    if (codes["min"] != codes["max"]).any():
        raise ValueError(f"obs[{column!r}] differs within pooled rows. Scan with a groupby= that keeps it apart.")
    return pd.Categorical.from_codes(codes["min"], labels.categories).remove_unused_categories()
