"""The known drivers among the scanned genes."""

import numpy as np
import pandas as pd

from . import _genome, _state

_REACH = 1_000_000  # base pairs; most amplicons are shorter, so a gene further off says little of a driver


def scanned_drivers(results: _state.Results) -> pd.DataFrame:
    """The drivers that the scan speaks for, in genome order.

    `gene` is the nearest row of `results.genes`. `level` is what makes one a driver by copy number: +2 for an oncogene
    and -2 for a suppressor.
    """
    table, genes = _genome.drivers(results.genome).drop_duplicates("symbol"), results.genes
    rows = _genome.nearest(table, genes)
    start, end = table["Start"].to_numpy(), table["End"].to_numpy()
    gap = np.maximum(genes["Start"].to_numpy()[rows] - end, start - genes["End"].to_numpy()[rows])
    table = table.assign(gene=rows, level=np.where(table["role"] == "oncogene", 2, -2))
    return table[(rows >= 0) & (gap <= _REACH)].reset_index(drop=True)
