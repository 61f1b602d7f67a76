"""Axes to draw on."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation, Transform


def axes_or_new(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """`ax`, or the Axes of a new figure of `size` inches. Without the grid that some styles add."""
    if ax is None:
        from matplotlib import pyplot  # only here, so that servers can draw on their own Figure without it

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.grid(False, which="both")
    return ax


def inches_from(ax: Axes, x: float, y: float) -> Transform:
    """Inches from a point of `ax`, such as its corner (1, 1): for keys that keep their size in any figure."""
    figure: Any = ax.figure
    return figure.dpi_scale_trans + ScaledTranslation(x, y, ax.transAxes)  # type: ignore[arg-type]


def panel_below(ax: Axes, share: float) -> Axes:
    """Give the lower `share` of the room of `ax` to new Axes with the same x axis."""
    figure: Any = ax.figure
    if (spec := ax.get_subplotspec()) is not None:
        grid = spec.subgridspec(2, 1, height_ratios=[1 - share, share], hspace=0.06)
        ax.set_subplotspec(grid[0])
        panel = figure.add_subplot(grid[1], sharex=ax)
    else:
        left, bottom, width, height = ax.get_position().bounds
        ax.set_position((left, bottom + share * height, width, (1 - share) * height))
        panel = figure.add_axes((left, bottom, width, (share - 0.03) * height), sharex=ax)
    panel.grid(False, which="both")
    return panel


def say(ax: Axes, message: str) -> None:
    """Write across a plot why it holds no more than its frame."""
    backing = {"facecolor": "white", "edgecolor": "#cccccc", "linewidth": 0.5, "pad": 5}
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes, bbox=backing, zorder=10)


def nothing_to_draw(ax: Axes | None, message: str) -> Axes:
    """Empty Axes that say why they are empty."""
    ax = axes_or_new(ax, (5, 2))
    ax.set(xticks=[], yticks=[])
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes)
    return ax
