"""The distribution of mutual information, beside what chance gives."""

import numpy as np
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .. import _state
from .._options import check_count
from . import _colours, _text
from ._canvas import axes_or_new, nothing_to_draw


def mi_distribution(adata: AnnData, *, bins: int = 50, key: str = "vcgh", ax: Axes | None = None) -> Axes:
    """Draw the number of gene pairs by mutual information, as in Figure 1 of Klus et al. (2001).

    Observed pairs are open, and the mean over the permutations is filled. A dashed line marks the threshold, and a
    dotted one the highest permuted value (TMI) if that is another. With `fdr=` each class of entropies has a threshold
    of its own, and the lowest is drawn.

    Parameters
    ----------
    adata
        Data on which :func:`~vcgh_tl.tl.mutual_information` has run. Its genes may have been subset since; all pairs
        of the original run are drawn.
    bins
        About how many bins to use, from 0 to the highest value.
    key
        The name of the analysis.
    ax
        The Axes to draw on. By default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        With mutual information on x, and counts on a logarithmic y.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()[:, :3000].copy()
    >>> vc.tl.mutual_information(adata)
    >>> ax = vc.pl.mi_distribution(adata)
    """
    from .._core.networks.mutual_information import N_BINS

    check_count("bins", bins, 2)
    results = _state.Results(adata, key)
    settings, table = results.settings(_state.MUTUAL_INFORMATION), results.mi_histogram
    found = results.found(_state.MUTUAL_INFORMATION)
    if (results.mi_entropy > 0).sum() < 2 and table["observed"].sum() <= 1:
        return nothing_to_draw(ax, "No pairs: fewer than two genes vary")
    # Each bar takes the same whole number of stored bins, or the bars would form a comb.
    fine = np.rint(table["mi"].to_numpy() * (N_BINS - 1)).astype(int)
    step = -(-max(fine.max() + 1, bins) // bins)
    observed, permuted = (np.bincount(fine // step, table[name].fillna(0)) for name in ("observed", "permuted"))
    edges = np.arange(len(observed) + 1) * step / (N_BINS - 1)
    floor = 0.5 * permuted[permuted > 0].min(initial=1)

    ax = axes_or_new(ax, (6.4, 4))
    entries: dict[str, Artist] = {}
    entries["Observed"] = ax.stairs(observed, edges, color=_colours.INK, linewidth=1, zorder=2)
    if permuted.any():
        label = f"Permuted (mean of {settings.n_permutations:,})"
        entries[label] = ax.stairs(permuted, edges, fill=True, color=_colours.MISSING, linewidth=0)
    threshold, tmi = found.threshold, found.tmi
    is_tmi = tmi is not None and np.isclose(threshold, tmi)
    name = f"Lowest threshold at FDR {settings.fdr:g}" if settings.fdr is not None else "Threshold"
    marks = [(f"{name} (TMI)" if is_tmi else name, threshold, "--")] if threshold < 1 or settings.fdr is None else []
    marks += [] if is_tmi or tmi is None else [("TMI", tmi, ":")]
    for name, value, style in marks:
        entries[f"{name}: {value:.3g}"] = ax.axvline(value, color=_colours.INK, linewidth=0.9, linestyle=style)
    right = 1.03 * max([edges[-1], *(value for _, value, _ in marks)])
    ax.set_ylim(floor, 3 * max(observed.max(), permuted.max(), 4))
    ax.set(yscale="log", xlim=(0, right), xlabel="Mutual information (base 3)", ylabel="Pairs of genes")
    ax.spines[["top", "right"]].set_visible(False)
    kept = _text.counted(results.mi.nnz // 2, "pair") if results.mi.nnz else "No pair"
    subset = " among the remaining genes" if _was_subset(results) else ""
    ax.set_title(f"{kept} above the threshold{subset}", loc="left", fontsize="medium")
    backing = {"frameon": True, "edgecolor": "none", "framealpha": 1}  # a threshold may run behind it
    _text.legend(ax, list(entries.values()), list(entries), loc="upper right", borderaxespad=0, **backing)
    return ax


def _was_subset(results: _state.Results) -> bool:
    """Whether the histogram counts more pairs than the genes at hand can form."""
    n = int((results.mi_entropy > 0).sum())
    return bool(results.mi_histogram["observed"].sum() > n * (n - 1) // 2)
