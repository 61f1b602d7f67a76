"""Colours that mean the same in every plot."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, to_hex

from .. import _rows

GAIN, LOSS = "#b2182b", "#2166ac"
STATES = {"gain": GAIN, "loss": LOSS}
LEVELS = {2: ("Amplification", GAIN), 1: ("Gain", "#f4a582"), -1: ("Loss", "#92c5de"), -2: ("Deep deletion", LOSS)}
MISSING = "#b3b3b3"
INK = "#222222"
# Pure white at the centre and an odd number of steps, so that neutral is the paper's own colour.
DIVERGING = LinearSegmentedColormap.from_list("loss_gain", [LOSS, "#92c5de", "white", "#f4a582", GAIN], N=255)
# No red, blue or grey: those stand for gain, loss and missing.
_FEW = ["#e69f00", "#009e73", "#7b4ea3", "#f0e442", "#8c564b", "#e78ac3", "#17becf", "#222222"]


def categories(adata: AnnData, column: str, option: str = "groupby") -> tuple[pd.Categorical, list[str]]:
    """A column of `obs` as the categories in use, and a colour for each: scanpy's, if it has stored any."""
    values = pd.Categorical(_rows.obs_column(adata, option, column))
    n = len(values.categories)
    colours = np.asarray(adata.uns.get(f"{column}_colors", [])).tolist()
    if len(colours) < n:
        colours = distinct(n)
    used = np.unique(values.codes[values.codes >= 0])
    return values.remove_unused_categories(), [to_hex(colours[code]) for code in used]


def distinct(n: int) -> list[str]:
    """Colours for `n` things."""
    if n <= len(_FEW):
        return _FEW[:n]
    if n <= 18:
        return [to_hex(colormaps["tab20"](i)) for i in [*range(0, 20, 2), *range(1, 20, 2)] if i not in (14, 15)]
    # Steps of the golden ratio keep neighbouring categories far apart in hue.
    return [to_hex(colour) for colour in colormaps["turbo"]((0.1 + 0.618034 * np.arange(n)) % 1)]
