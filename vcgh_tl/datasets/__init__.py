"""Example data."""

from ._endometrial import endometrial
from ._oligodendroglioma import oligodendroglioma
from ._simulate import simulate

__all__ = ["endometrial", "oligodendroglioma", "simulate"]
