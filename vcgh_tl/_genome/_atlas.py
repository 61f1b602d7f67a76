"""The bundled model of diploid expression."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np

from .._core.model.model import Model


@cache
def atlas(genome: str = "GRCh38") -> Model:
    """The atlas. For mouse, it has the genes with one orthologue, under that orthologue's ID."""
    with (files(__package__) / "data" / "atlas.npz").open("rb") as file, np.load(file) as parts:
        model, mouse = Model.from_arrays(parts), parts["mouse_genes"].astype(object)
    return replace(model, genes=mouse).take(np.flatnonzero(mouse != "")) if genome == "GRCm38" else model
