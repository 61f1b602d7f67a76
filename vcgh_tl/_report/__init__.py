"""The HTML report. Importing this loads matplotlib and jinja2."""

from ._page import render

__all__ = ["render"]
