"""One banded chromosome."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Polygon

from .. import _genome
from . import _colours

_STAINS = {"gneg": "white", "gpos25": "#d0d0d0", "gpos33": "#c0c0c0", "gpos50": "#9a9a9a", "gpos66": "#757575"}
_STAINS |= {"gpos75": "#626262", "gpos100": _colours.INK, "acen": "#a8826f", "gvar": "#d5dae6", "stalk": "#d5dae6"}


def bands_of(genome: str, chromosome: str) -> pd.DataFrame:
    """The bands of a chromosome. None where the build, or that chromosome, is unknown."""
    if not genome:
        return pd.DataFrame({"Start": [], "End": [], "name": [], "stain": []}).astype({"name": str, "stain": str})
    bands = _genome.cytobands(genome)
    return bands[bands["Chromosome"] == chromosome].astype({"name": str, "stain": str})


def draw_chromosome(
    ax: Axes, bands: pd.DataFrame, length: float, origin: tuple[float, float], radius: float, *, upright: bool = True
) -> None:
    """A chromosome that runs from `origin` (across, along), with round ends and a waist at its centromere."""
    turn = np.linspace(0, np.pi / 2, 8)
    cap = 0.012 * length + min(1e6, 0.02 * length)
    along, across = cap * (1 - np.cos(turn)), 0.35 + 0.65 * np.sin(turn)
    waist = bands[bands["stain"] == "acen"]
    middle = [waist["Start"].min(), waist["End"].iloc[0], waist["End"].max()] if len(waist) == 2 else []
    along = np.r_[along, middle, length - along[::-1]]
    across = radius * np.r_[across, [1, 0.3, 1][: len(middle)], across[::-1]]
    order = slice(None, None, 1 if upright else -1)
    corners = np.c_[np.r_[across, -across[::-1]], np.r_[along, along[::-1]]] + origin
    outline = Polygon(corners[:, order], fill=False, edgecolor=_colours.INK, linewidth=0.6, zorder=3.1)
    ax.add_patch(outline)
    boxes = [
        (np.array([(-radius, start), (radius, start), (radius, end), (-radius, end)]) + origin)[:, order]
        for start, end in zip(bands["Start"], bands["End"], strict=True)
    ]
    colours = [_STAINS.get(stain, "white") for stain in bands["stain"]]
    stripes = PolyCollection(boxes, facecolors=colours, linewidths=0, zorder=3, label="Bands")
    ax.add_collection(stripes, autolim=False)

    stripes.set_clip_path(outline.get_path(), outline.get_transform())
