"""The stored tracks of a few groups at a time, so that no plot needs a matrix of rows x genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from .. import _slots
from .._core.kernels import Array
from ..get._groups import group_rows
from ..get._tracks import group_values


@dataclass(frozen=True)
class Track:
    """`read(groups, columns)` gives values for distinct, callable groups, at ascending rows of `loci`."""

    loci: pd.DataFrame
    read: Callable[[Array, Array], Array]


def track_of(results: _slots.Results, kind: str) -> Track:
    """The log2 ratios, the states, or the larger of the two LODs with that of loss negative."""
    if kind == "lod":
        return Track(results["loci"], _lod_reader(results))
    if kind == "log2" and results.has("lod_scan") and "log2" not in results:
        raise ValueError("The scan ran on your own calls=, which hold no log2 ratios. Use kind='lod' or kind='state'.")
    return Track(results["genes"], partial(group_values, results, kind))


def _lod_reader(results: _slots.Results) -> Callable[[Array, Array], Array]:
    gains, losses = np.asarray(results["lod_gain"]), np.asarray(results["lod_loss"])
    member = np.zeros(len(results["groups"]), int)
    member[group_rows(results)] = np.arange(len(gains))

    def read(groups: Array, columns: Array) -> Array:
        gain, loss = (track[np.ix_(member[groups], columns)] for track in (gains, losses))
        return np.where(gain >= loss, gain, -loss)

    return read
