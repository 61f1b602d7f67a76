"""Log2 ratios against a model of diploid expression. The rows here are units: samples, or sums of cells."""

from ._compare import Comparison, compare
from ._references import warn_of_references
from ._start import Choice
from ._units import Source

__all__ = ["Choice", "Comparison", "Source", "compare", "warn_of_references"]
