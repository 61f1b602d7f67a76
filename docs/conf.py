"""Sphinx settings."""

import shutil
from importlib.metadata import version as installed_version
from pathlib import Path

HERE = Path(__file__).parent
# Sphinx reads only below its own folder.
shutil.copytree(HERE.parent / "tutorials", HERE / "generated" / "tutorials", dirs_exist_ok=True)

project = "vcgh_tl"
author = "The vcgh_tl developers"
copyright = "2027, the vcgh_tl developers"
release = installed_version("vcgh-tl")

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
exclude_patterns = ["_build", "**/.ipynb_checkpoints"]
default_role = "literal"
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_rtype = False
myst_heading_anchors = 3
nb_execution_mode = "off"
html_theme = "sphinx_book_theme"
html_title = project
