"""Analyses. Each stores its result in the AnnData object."""

from ._call_regions import call_regions
from ._lod_scan import lod_scan
from ._ternarize import ternarize

__all__ = ["call_regions", "lod_scan", "ternarize"]
