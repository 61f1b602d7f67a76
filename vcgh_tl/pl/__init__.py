"""Plots. Each draws on `ax=` or on a new figure, and returns the Axes."""

from ._enrichment import enrichment
from ._heatmap import heatmap
from ._mi_distribution import mi_distribution
from ._network import network
from ._profile import profile
from ._ratio_histogram import ratio_histogram

__all__ = ["enrichment", "heatmap", "mi_distribution", "network", "profile", "ratio_histogram"]
