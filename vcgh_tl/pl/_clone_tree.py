"""The tree of the clones."""

import textwrap

import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from .. import _state, get
from . import _colours, _samples, _text
from ._canvas import axes_or_new, nothing_to_draw

_LINE_CHARACTERS, _MOST_LINES = 130, 3  # across the whole plot, and on one branch


def clone_tree(adata: AnnData, *, key: str = "vcgh", ax: Axes | None = None) -> Axes:
    """Draw the tree of :func:`~vcgh_tl.get.clone_tree`, with the gains above each branch and the losses below it.

    Parameters
    ----------
    adata
        Data on which :func:`~vcgh_tl.tl.find_clones` has run. Subset it to draw one patient.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        With x the number of branches from the root, and clone `i` at `y = i`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.oligodendroglioma()
    >>> vc.tl.find_clones(adata)
    >>> ax = vc.pl.clone_tree(adata)
    """
    table, noun = pd.DataFrame(get.clone_tree(adata, key=key)), _samples.row_noun(_state.Results(adata, key))
    if table.empty:
        return nothing_to_draw(ax, f"No clones among {_text.counted(adata.n_obs, noun)}")
    children = table.groupby("parent")["node"].agg(list).to_dict()
    places: dict[str, tuple[int, float]] = {}
    leaves: list[str] = []

    def place(node: str, depth: int) -> float:
        heights = [place(child, depth + 1) for child in children.get(node, [])] or [len(leaves)]
        leaves.extend([] if node in children else [node])
        places[node] = depth, (heights[0] + heights[-1]) / 2
        return places[node][1]

    place(table["parent"].iloc[0], 0)
    deepest = max(depth for depth, _ in places.values())
    ax = axes_or_new(ax, (11, min(0.8 + 0.75 * len(leaves), 40)))
    for branch in table.itertuples():
        (left, above), (right, y) = places[branch.parent], places[branch.node]
        right = deepest if branch.is_clone else right
        ax.plot([left, left, right], [above, y, y], color=_colours.INK, linewidth=1)
        width = max(_LINE_CHARACTERS * (right - left) // deepest, 14)
        for sign, colour, offset, align in (("+", _colours.GAIN, 2, "bottom"), ("-", _colours.LOSS, -3, "top")):
            events = [name for name in branch.events.split(", ") if name.startswith(sign)]
            text = textwrap.fill(
                " ".join(events), width, break_on_hyphens=False, max_lines=_MOST_LINES, placeholder=" …"
            )
            ax.annotate(
                _text.literal(text),
                (left, y),
                (4, offset),
                textcoords="offset points",
                va=align,
                color=colour,
                fontsize="x-small",
            )
    sizes = table.set_index("node")["n_cells"]
    ax.set_yticks(
        range(len(leaves)), [_text.literal(f"{name} ({_text.counted(sizes[name], noun)})") for name in leaves]
    )
    ax.set(xticks=[], xlim=(-0.02 * deepest, deepest), ylim=(len(leaves) - 0.4, -0.6))
    ax.tick_params(left=False, labelleft=False, labelright=True, labelsize="small")
    ax.spines[:].set_visible(False)
    return ax
