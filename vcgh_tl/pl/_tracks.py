"""The stored tracks of a few groups at a time, so that no plot needs a matrix of rows x genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from .. import _slots
from .._core.kernels import Array
from ..get._tracks import group_rows, group_values


@dataclass(frozen=True)
class Track:
    """`read(groups, columns)` gives values for distinct, callable groups, at ascending rows of `loci`."""

    loci: pd.DataFrame
    read: Callable[[Array, Array], Array]


def track_of(results: _slots.Results, kind: str) -> Track:
    """The log2 ratios, the states, or the larger of the two LODs with that of loss negative."""
    if kind == "lod":
        return Track(results["loci"], _lod_reader(results))
    if kind == "state":
        return Track(results["genes"], _state_reader(results))
    if results.has("lod_scan") and "log2" not in results:
        raise ValueError("The scan ran on your own calls=, which hold no log2 ratios. Use kind='lod' or kind='state'.")
    return Track(results["genes"], partial(group_values, results, "log2"))


def _lod_reader(results: _slots.Results) -> Callable[[Array, Array], Array]:
    gains, losses = np.asarray(results["lod_gain"]), np.asarray(results["lod_loss"])
    member = np.zeros(len(results["groups"]), int)
    member[group_rows(results)] = np.arange(len(gains))

    def read(groups: Array, columns: Array) -> Array:
        gain, loss = (track[np.ix_(member[groups], columns)] for track in (gains, losses))
        return np.where(gain >= loss, gain, -loss)

    return read


def _state_reader(results: _slots.Results) -> Callable[[Array, Array], Array]:
    regions = results["regions"]
    owners, signs = results["groups"].index.get_indexer(regions["group"]), np.where(regions["state"] == "gain", 1, -1)
    limits = regions[["first", "stop"]].to_numpy(int)

    def read(groups: Array, columns: Array) -> Array:
        rows = pd.Index(groups).get_indexer(owners)
        own = rows >= 0
        first, stop = np.searchsorted(columns, limits[own]).T
        steps = np.zeros((len(groups), len(columns) + 1), np.float32)
        np.add.at(steps, (rows[own], first), signs[own])
        np.add.at(steps, (rows[own], stop), -signs[own])
        return np.cumsum(steps[:, :-1], axis=1)

    return read
