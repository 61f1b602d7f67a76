"""Preparing input."""

from ._annotate_genes import annotate_genes

__all__ = ["annotate_genes"]
