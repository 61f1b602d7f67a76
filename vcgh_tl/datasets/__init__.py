"""Example data."""

from ._endometrial import endometrial
from ._simulate import simulate

__all__ = ["endometrial", "simulate"]
