"""The stored tracks of a few groups at a time, so that no plot needs a matrix of rows x genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from .. import _state
from .._core.kernels import Array
from .._state import group_rows
from .._tracks import group_values


@dataclass(frozen=True)
class Track:
    """`read(groups, columns)` gives values for distinct, callable groups, at ascending rows of `loci`."""

    loci: pd.DataFrame
    read: Callable[[Array, Array], Array]


def track_of(results: _state.Results, kind: str) -> Track:
    """The log2 ratios, the states, the levels, or the larger of the two LODs with that of loss negative."""
    if kind == "lod":
        return Track(results.loci, _lod_reader(results))
    if kind == "log2" and results.has(_state.LOD_SCAN) and not results.holds(_state.Results.log2):
        raise ValueError("The scan ran on your own calls=, which hold no log2 ratios. Use kind='lod' or kind='state'.")
    return Track(results.genes, partial(group_values, results, kind))


def group_lods(results: _state.Results, state: str) -> Callable[[Array, Array], Array]:
    """A reader of the groups' LOD scores. Cells have scores of their own, so their group's is the mean."""
    scores, groups = results.lod_gain if state == "gain" else results.lod_loss, group_rows(results)
    member = np.arange(len(results.groups))
    if results.is_cells:
        scores = mean_weights(groups, np.arange(len(groups)), (len(member), len(groups))) @ scores
    else:
        member[groups] = np.arange(len(groups))
    return lambda chosen, columns: scores[np.ix_(member[chosen], columns)]


def mean_weights(labels: Array, rows: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """Labels x rows. Its product with a matrix is the mean of each label's `rows`, made without copying them."""
    shares = (1 / np.bincount(labels)[labels]).astype(np.float32)
    return sparse.csr_array((shares, (labels, rows)), shape=shape)


def _lod_reader(results: _state.Results) -> Callable[[Array, Array], Array]:
    gains, losses = group_lods(results, "gain"), group_lods(results, "loss")

    def read(groups: Array, columns: Array) -> Array:
        gain, loss = gains(groups, columns), losses(groups, columns)
        return np.where(gain >= loss, gain, -loss)

    return read
