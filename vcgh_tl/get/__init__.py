"""Results as labelled DataFrames."""

from ._genes import genes
from ._networks import edges, enrichment, explained, networks
from ._regions import regions
from ._tracks import copy_number, lod

__all__ = ["copy_number", "edges", "enrichment", "explained", "genes", "lod", "networks", "regions"]
