"""Plots. Each draws on `ax=` or on a new figure, and returns the Axes."""

from ._heatmap import heatmap
from ._profile import profile
from ._ratio_histogram import ratio_histogram

__all__ = ["heatmap", "profile", "ratio_histogram"]
