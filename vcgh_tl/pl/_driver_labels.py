"""The names of drivers on one sample's profile."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import _genome, _state
from .._core.kernels import Array
from .._drivers import scanned_drivers
from .._tracks import group_values
from . import _colours
from ._genome_axis import GenomeAxis
from ._places import Place
from ._spread_labels import SpreadLabels
from ._zoom import genes_to_name

_ROOM = 0.17  # of the panel's height, for a row of names


def name_drivers(ax: Axes, results: _state.Results, axis: GenomeAxis, place: Place | None, group: Array) -> None:
    """Name the amplified and deeply deleted drivers or, at a `place`, all of them. The y limits make room."""
    drivers = scanned_drivers(results)
    levels = np.zeros(len(drivers))
    if results.has(_state.CALL_REGIONS):
        levels = group_values(results, "level", group, drivers["gene"].to_numpy(), _genome.midpoints(drivers))[0]
    hit = drivers[(levels == drivers["level"]) & (axis.codes(drivers) >= 0)]
    genes = hit.assign(x=axis.place(hit)) if place is None else genes_to_name(results, axis, place)
    genes = genes.assign(
        y=np.nan_to_num(group_values(results, "log2", group, _genome.nearest(genes, results.genes))[0]),
        level=genes["symbol"].map(hit.set_index("symbol")["level"]).fillna(0),
        asked=genes["symbol"] == (place.gene if place else ""),
    )
    # If room is short, the last are left out.
    genes = genes.iloc[np.lexsort((-genes["y"].abs(), genes["level"] == 0, ~genes["asked"]))]
    scale = ax.yaxis.get_transform()
    limits = scale.transform(np.array(ax.get_ylim()))
    room = _ROOM * (limits[1] - limits[0]) / (1 - 2 * _ROOM)
    for end, direction, own in ((0, -1, genes[genes["level"] < 0]), (1, 1, genes[genes["level"] >= 0])):
        if len(own):
            _draw(ax, own, ax.get_ylim()[end], direction)
            limits[end] += direction * room
    ax.set_ylim(*scale.inverted().transform(limits))


def _draw(ax: Axes, genes: pd.DataFrame, y: float, direction: int) -> None:
    points, names = genes[["x", "y"]].to_numpy(float), list(genes["symbol"])
    labels = SpreadLabels(ax, points, names, y, direction, upright=False, fontsize="small", fontstyle="italic")
    for text, level, asked in zip(labels.texts, genes["level"], genes["asked"], strict=True):
        text.set(color=_colours.LEVELS[level][1] if level else _colours.INK, fontweight="bold" if asked else "normal")
