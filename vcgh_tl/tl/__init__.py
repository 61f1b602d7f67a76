"""Analyses. Each stores its result in the AnnData object."""

from ._call_regions import call_regions
from ._chromosome_enrichment import chromosome_enrichment
from ._lod_scan import lod_scan
from ._mutual_information import mutual_information
from ._relevance_networks import relevance_networks
from ._ternarize import ternarize

__all__ = ["call_regions", "chromosome_enrichment", "lod_scan", "mutual_information", "relevance_networks", "ternarize"]
