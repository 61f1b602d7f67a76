"""Telling the user of references that are not diploid."""

from collections.abc import Sequence

import numpy as np

from .. import _genome
from .._core.kernels import Array
from .._core.model.references import majority_events
from .._logging import logger
from ._compare import Compared

_MOST_NAMES = 10


def warn_of_references(seen: Compared, is_reference: Array, names: Sequence[str], order: _genome.GeneOrder) -> None:
    """Warn of events that now count as neutral, and of references whose own events were left out."""
    rows = np.flatnonzero(is_reference & np.isfinite(seen.ratios).any(axis=1))
    if not len(rows):
        return
    shared = majority_events(seen.reference_events[rows])
    if shared.any():
        logger.warning(
            f"The reference is aneuploid ({_events(shared, order)}). Copy number is relative to it, so what it shares "
            "with a sample is not called."
        )
    own = seen.reference_events[rows] * (shared == 0)
    if strays := [
        f"{names[int(row)]} ({_events(events, order)})" for row, events in zip(rows, own, strict=True) if events.any()
    ]:
        listed = "; ".join(strays[:_MOST_NAMES])
        logger.warning(f"Aneuploid among the references, and left out of the neutral level: {listed}.")


def _events(levels: Array, order: _genome.GeneOrder) -> str:
    bins = np.flatnonzero(levels)
    chromosomes = order.table["Chromosome"].iloc[order.layout.bin_edges[bins]]
    kinds = np.where(levels[bins] > 0, "gain on", "loss on")
    return ", ".join(dict.fromkeys(f"{kind} {chromosome}" for kind, chromosome in zip(kinds, chromosomes, strict=True)))
