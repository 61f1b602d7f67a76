"""Example data."""

from ._endometrial import endometrial

__all__ = ["endometrial"]
