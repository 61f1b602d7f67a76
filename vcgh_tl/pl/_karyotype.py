"""Upright chromosomes, each with room for data on its left and right."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator

from .._core.kernels import Array
from ._bands import bands_of, draw_chromosome
from ._colours import INK
from ._genome_axis import GenomeAxis
from ._text import SpacedLabels, literal

LEFT, RIGHT = -1, 1
_PER_ROW = 8
_PITCH = 2.9  # between neighbouring chromosomes, in widths of a wing


class Karyotype:
    """Places on a page of chromosomes. A wing is 1 wide, and y is in base pairs, downwards."""

    def __init__(self, axis: GenomeAxis, genome: str) -> None:
        self.axis, self.genome, self.lengths = axis, genome, np.diff(axis.edges)
        self.single = len(axis.names) == 1
        self._radius = 0.055 if self.single else 0.12
        named = self.single and len(bands_of(genome, axis.names[0])) > 0
        self._gaps = {LEFT: self._radius + 0.04, RIGHT: self._radius + (0.27 if named else 0.04)}
        self._row, self._column = np.divmod(np.arange(len(axis.names)), _PER_ROW)
        self._margin = 0.13 * self.lengths.max()
        tallest = np.maximum.reduceat(self.lengths, np.arange(0, len(self.lengths), _PER_ROW))
        self._tops = np.r_[0, np.cumsum(tallest + 1.3 * self._margin)]

    @property
    def size(self) -> tuple[float, float]:
        """Inches that suit a new figure."""
        if self.single:
            return 6.8, 6
        return 3.2 + 0.95 * (self._column.max() + 1), float(np.clip(1.2 + 2.2 * (self._row.max() + 1), 5, 14))

    def x(self, code: int, side: int, share: Array | float) -> Array:
        """The x that lies `share` of the way out along a wing of chromosome `code`."""
        return _PITCH * self._column[code] + side * (self._gaps[side] + np.asarray(share))

    def y(self, code: int, position: Array | float) -> Array:
        """The y of a position on chromosome `code`."""
        return self._tops[self._row[code]] + np.asarray(position)

    def draw(self, ax: Axes, headings: tuple[str, str]) -> None:
        """The chromosomes and their names. `headings` say what the left and right wings hold."""
        for code, (name, length) in enumerate(zip(self.axis.names, self.lengths, strict=True)):
            origin = _PITCH * float(self._column[code]), float(self.y(code, 0))
            draw_chromosome(ax, bands_of(self.genome, name), length, origin, self._radius)
            short = literal(name.removeprefix("chr"))
            ax.annotate(short, origin, (0, 4), textcoords="offset points", ha="center", fontweight="bold")
        ax.spines[:].set_visible(False)
        ax.set_xlim(float(self.x(0, LEFT, 1.06)), float(self.x(int(self._column.argmax()), RIGHT, 1.06)))
        if self.single:
            self._label_one(ax, headings)
        else:
            ax.set(ylim=(self._tops[-1] - self._margin, -self._margin), xticks=[], yticks=[])
            ax.set_xlabel(f"Left of each chromosome: {headings[0]}. Right: {headings[1]}.")

    def _label_one(self, ax: Axes, headings: tuple[str, str]) -> None:
        length = self.lengths[0]
        ax.set(ylim=(1.015 * length, -0.06 * length), ylabel="Position (Mb)")
        ticks = np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, length))
        ax.yaxis.set_major_locator(FixedLocator(list(ticks[ticks <= length])))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y / 1e6:g}"))
        ax.tick_params(labelsize="small")
        ax.spines["left"].set(visible=True, bounds=(0, length))
        for side, heading in zip((LEFT, RIGHT), headings, strict=True):
            place = float(self.x(0, side, 0.5)), 0
            ax.annotate(heading[0].upper() + heading[1:], place, (0, 4), textcoords="offset points", ha="center")
        if len(bands := bands_of(self.genome, self.axis.names[0])):
            low, high = ax.get_xlim()
            names = ax.secondary_yaxis((self._radius - low) / (high - low))
            names.yaxis.set_ticks_position("right")
            names.yaxis.set_major_locator(FixedLocator(list((bands["Start"] + bands["End"]) / 2)))
            names.yaxis.set_major_formatter(SpacedLabels(list(bands["name"])))
            names.tick_params(length=0, pad=3, labelsize="x-small")
            names.spines[:].set_visible(False)

    def draw_scale(self, ax: Axes, limit: float, title: str) -> None:
        """Say that a wing runs from 0 to `limit`: by ticks for one chromosome, else by a ruler under each row."""
        ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(0, limit))
        ticks = ticks[ticks <= limit * 1.0001] if self.single else np.array([0, limit])
        for code, length in enumerate(self.lengths):
            x = np.r_[self.x(code, LEFT, ticks / limit), self.x(code, RIGHT, ticks / limit)]
            ax.vlines(x, self.y(code, 0), self.y(code, length), colors="#e6e6e6", linewidths=0.5, zorder=0.5)
        if self.single:
            self.label_wings(ax, ticks / limit, [f"{tick:g}" for tick in ticks])
            ax.set_xlabel(title)
            return
        for code in range(0, len(self.lengths), _PER_ROW):
            bottom = self.y(code, self.lengths[code]) + 0.1 * self._margin
            for side in (LEFT, RIGHT):
                ends = self.x(code, side, np.array([0, 1]))
                ax.plot(ends, [bottom] * 2, color=INK, linewidth=0.6, marker=3, markersize=2, mew=0.6)
                for end, text in zip(ends, ("0", f"{limit:g}"), strict=True):
                    ax.annotate(
                        text,
                        (end, bottom),
                        (0, -3),
                        textcoords="offset points",
                        ha="center",
                        va="top",
                        fontsize="x-small",
                    )
        ax.set_xlabel(f"{title}. {ax.get_xlabel()}")

    def label_wings(self, ax: Axes, shares: Array, labels: Sequence[str]) -> None:
        """The same ticks under both wings of a lone chromosome."""
        ax.set_xticks(np.r_[self.x(0, LEFT, shares), self.x(0, RIGHT, shares)], [*labels, *labels])


def round_up(value: float) -> float:
    """A round number that is at least `value`, and not much more."""
    unit = 10 ** np.floor(np.log10(value))
    return float(next(step * unit for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if step * unit >= value))
