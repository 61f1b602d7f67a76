"""Regions from expression beside those from DNA."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from .. import _state, get
from .._options import Names, check_choice
from .._state import group_names
from . import _colours, _samples, _text
from ._canvas import axes_or_new, nothing_to_draw, say
from ._genome_axis import Chromosomes, GenomeAxis
from ._karyotype import LEFT, RIGHT, Karyotype, round_up

_SIDES = {"expression": LEFT, "dna": RIGHT}
_MOST_LANES, _MOST_NAMES = 60, 16  # beside one chromosome
_MOST_SMALL_LANES = 10  # beside each of several
_PALE = 0.35


def compare_dna(
    adata: AnnData,
    chromosome: Chromosomes = None,
    *,
    state: Literal["gain", "loss"] | None = None,
    samples: Names = None,
    key: str = "vcgh",
    ax: Axes | None = None,
) -> Axes:
    """Draw regions from expression left of a chromosome and those from DNA right, as in Figure 3 of Geng et al. (2007).

    Each sample has a lane, as far from the chromosome on both sides, so agreement is a mirror image. A region that the
    other source does not see is pale. Past 60 samples (10 for several chromosomes), curves show the share of samples.

    Parameters
    ----------
    adata
        Data on which :func:`~vcgh_tl.tl.compare_dna` has run. It may have been subset or reordered since.
    chromosome
        One name, drawn with the names of its bands, or several. By default all that were scanned.
    state
        Only gains, or only losses. By default both.
    samples
        The names of the rows, or pooled groups, from the chromosome outwards. By default all. Those without DNA are
        left out. Up to 16 are named.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        For one chromosome, with y in base pairs and the chromosome at `x = 0`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.compare_dna(adata, dna="dna")
    >>> ax = vc.pl.compare_dna(adata, "chr18", state="loss")
    """
    if state is not None:
        check_choice("state", state, _colours.STATES)
    regions, results = get.concordance(adata, by="region", key=key), _state.Results(adata, key)
    page = Karyotype(GenomeAxis.of(results.genes, results.genome, chromosome), results.genome)
    groups = _samples.chosen_groups(results, samples)
    groups = groups[results.groups.index[groups].isin(results.concordance["group"])]
    if not len(groups):
        return nothing_to_draw(ax, "None of these samples has DNA")
    names, states = group_names(results)[groups], [str(state)] if state else list(_colours.STATES)
    if not names.is_unique:
        raise ValueError("The names of the samples repeat. Run `adata.obs_names_make_unique()`.")
    regions = regions.assign(lane=names.get_indexer(regions["sample"]), code=page.axis.codes(regions))
    regions = regions[(regions["lane"] >= 0) & (regions["code"] >= 0) & regions["state"].isin(states)]

    ax = axes_or_new(ax, page.size)
    page.draw(ax, ("expression", "DNA"))
    if len(names) <= (_MOST_LANES if page.single else _MOST_SMALL_LANES):
        entries = _draw_lanes(ax, page, regions, names, states)
    else:
        entries = _draw_shares(ax, page, regions, len(names), states, _samples.noun(results))
    title = _text.literal(names[0]) if len(names) == 1 else _samples.subject(results, len(names))
    _text.legend_beside(ax, list(entries.values()), list(entries), title=title)
    if regions.empty:
        say(ax, f"No {state or 'gain or loss'} in expression or DNA")
    return ax


def _draw_lanes(
    ax: Axes, page: Karyotype, regions: pd.DataFrame, names: pd.Index, states: list[str]
) -> dict[str, Artist]:
    """Gives the entries of the legend."""
    pitch = 1 / max(len(names), 4)
    centres = (np.arange(len(names)) + 0.5) * pitch
    for code, length in enumerate(page.lengths):
        x = np.r_[page.x(code, LEFT, centres), page.x(code, RIGHT, centres)]
        ax.vlines(x, page.y(code, 0), page.y(code, length), colors="#e6e6e6", linewidths=0.4, zorder=0.5)
    for source, side in _SIDES.items():
        own = regions[regions["source"] == source]
        boxes = [
            np.c_[
                page.x(code, side, centres[lane] + 0.36 * pitch * np.array([-1, 1, 1, -1])),
                page.y(code, np.array([start, start, end, end])),
            ]
            for code, lane, start, end in zip(own["code"], own["lane"], own["Start"], own["End"], strict=True)
        ]
        colours = [
            to_rgba(_colours.STATES[state], 1 if seen_by == "both" else _PALE)
            for state, seen_by in zip(own["state"], own["seen_by"], strict=True)
        ]
        # The outline keeps regions that are shorter than a pixel.
        ax.add_collection(PolyCollection(boxes, color=colours, linewidths=0.2, zorder=2, label=source))
    if page.single and len(names) <= _MOST_NAMES:
        page.label_wings(ax, centres, [_text.literal(name) for name in names])
        ax.tick_params(axis="x", length=0, labelrotation=90, labelsize="x-small")
    elif page.single:
        ax.set(xticks=[], xlabel="One lane each, in mirrored order")
    return {
        f"{state.capitalize()}, {seen}": Patch(facecolor=to_rgba(_colours.STATES[state], alpha))
        for state in states
        for seen, alpha in (("in both", 1), ("in one only", _PALE))
    }


def _draw_shares(
    ax: Axes, page: Karyotype, regions: pd.DataFrame, n: int, states: list[str], noun: str
) -> dict[str, Artist]:
    """Gives the entries of the legend."""
    curves = []
    for (source, state, code), own in regions.groupby(["source", "state", "code"], observed=True):
        places, which = np.unique(np.r_[own["Start"], own["End"]], return_inverse=True)
        counts = np.cumsum(np.bincount(which, np.repeat([1, -1], len(own))))
        curves.append((source, state, code, places.repeat(2), np.r_[0, counts.repeat(2)[:-1]] * 100 / n))
    limit = round_up(max([10, *(curve[-1].max() for curve in curves)]))
    page.draw_scale(ax, limit, f"{noun.capitalize()}s (%)")
    styles: dict[str, dict[str, Any]] = {
        state: {"facecolor": to_rgba(colour, _PALE), "edgecolor": colour, "linewidth": 0.8 if page.single else 0.4}
        for state, colour in _colours.STATES.items()
    }
    for source, state, code, places, percent in curves:
        x, y = page.x(code, _SIDES[source], percent / limit), page.y(code, places)
        ax.fill(x, y, closed=False, label=f"{source} {state}", **styles[state])
    return {state.capitalize(): Patch(**styles[state]) for state in states}
