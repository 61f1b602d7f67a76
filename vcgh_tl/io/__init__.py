"""Reading files."""

from ._seg import read_seg

__all__ = ["read_seg"]
