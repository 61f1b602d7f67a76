"""The one place that imports pyranges, whose package differs between Python versions."""

import logging
import sys
from types import ModuleType
from typing import Any

import pandas as pd


def _pyranges() -> ModuleType:
    if sys.version_info >= (3, 12):
        # Its import calls logging.basicConfig, which does nothing while the root logger has a handler.
        logging.root.addHandler(guard := logging.NullHandler())
        try:
            import pyranges1 as pyranges
        finally:
            logging.root.removeHandler(guard)
    else:
        import pyranges
    return pyranges


def to_pyranges(frame: pd.DataFrame) -> Any:
    """A PyRanges of the rows that have a position."""
    placed = frame.dropna(subset=["Chromosome", "Start", "End"]).astype({"Start": "int64", "End": "int64"})
    chromosome = placed["Chromosome"].astype("category").cat.remove_unused_categories()
    return _pyranges().PyRanges(placed.assign(Chromosome=chromosome))


def to_frame(ranges: Any, wanted: str) -> pd.DataFrame:
    """A plain DataFrame from a DataFrame or PyRanges."""
    if isinstance(ranges, pd.DataFrame):  # as the PyRanges of pyranges1 is
        return pd.DataFrame(ranges)
    if isinstance(ranges, _pyranges().PyRanges):
        return ranges.df
    raise TypeError(f"{wanted}, not {type(ranges).__name__}.")
