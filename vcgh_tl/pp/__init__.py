"""Preparing input."""

from ._annotate_genes import annotate_genes
from ._log_ratio import log_ratio

__all__ = ["annotate_genes", "log_ratio"]
