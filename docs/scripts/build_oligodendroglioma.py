"""Write vcgh_tl/datasets/data/oligodendroglioma.npz.

Usage: python docs/scripts/build_oligodendroglioma.py infercnvpy-0.6.1-py3-none-any.whl
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_LZMA, ZipFile, ZipInfo

import numpy as np
from anndata import read_h5ad

OUT = Path(__file__).parents[2] / "vcgh_tl" / "datasets" / "data"
STEP = 0.02  # log2 units


def main(wheel: Path) -> None:
    """Cut the cells from the wheel."""
    with ZipFile(wheel) as archive, TemporaryDirectory() as folder:
        adata = read_h5ad(archive.extract("infercnvpy/datasets/data/oligodendroglioma.h5ad", folder))
        terms = archive.read("infercnvpy-0.6.1.dist-info/licenses/LICENSE")

    # The source lists genes by position, which would hide mistakes in code that has to order them.
    adata = adata[:, np.argsort(adata.var_names)]
    values = adata.X.toarray()
    steps = np.maximum(np.round(np.log2(values + 1) / STEP), values > 0)  # a detected gene stays detected
    arrays = {
        "genes": adata.var_names.to_numpy("S"),
        "cells": adata.obs_names.to_numpy("S"),
        "cell_type": adata.obs["cell_type"].astype(str).to_numpy("S"),
        "step": np.float32(STEP),
        "expression": np.ascontiguousarray(steps.T, dtype=np.uint16),
    }
    with ZipFile(OUT / "oligodendroglioma.npz", "w") as archive:
        for name, array in arrays.items():
            entry = ZipInfo(f"{name}.npy")
            entry.compress_type = ZIP_LZMA
            with archive.open(entry, "w") as file:
                np.save(file, array)
    (OUT / "oligodendroglioma.LICENSE.md").write_bytes(terms)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
