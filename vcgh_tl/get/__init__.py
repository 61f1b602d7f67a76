"""Results as labelled DataFrames."""

from ._genes import genes
from ._regions import regions
from ._tracks import copy_number, lod

__all__ = ["copy_number", "genes", "lod", "regions"]
