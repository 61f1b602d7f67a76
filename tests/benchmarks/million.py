"""Cells from a backed h5ad file, each size in a process of its own: python million.py FOLDER [N_CELLS ...]

A million cells need 17 GB of disk.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import anndata as ad
import h5py
import numpy as np
import pandas as pd

import vcgh_tl as vc

DISTINCT = 10_000


def write(path, n_cells):
    """The same simulated cells over and over, under new names."""
    few = vc.datasets.simulate(mode="cells", n_tumours=7000, n_normals=3000, n_genes=20_000, depth=3600)
    few.X.indptr = few.X.indptr.astype(np.int64)
    obs = pd.concat([few.obs] * (n_cells // DISTINCT), ignore_index=True).rename(index=str)
    ad.AnnData(obs=obs, var=few.var).write_h5ad(path)
    with h5py.File(path, "a") as file:
        ad.io.write_elem(file, "X", few.X, dataset_kwargs={"indptr_dtype": np.int64})
        for _ in range(n_cells // DISTINCT - 1):
            ad.io.sparse_dataset(file["X"]).append(few.X)


def run(path):
    adata, started = ad.read_h5ad(path, backed="r"), time.perf_counter()
    vc.tl.find_clones(adata, reference_key="tissue", reference_cat="normal")
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    right = np.mean((adata.obs["vcgh_ploidy"] == "aneuploid") == (adata.obs["tissue"] == "tumour"))
    print(f"{adata.n_obs:,} cells: {seconds:.1f} s, peak {peak:.2f} GB resident, {right:.2%} called right")


if __name__ == "__main__":
    target = Path(sys.argv[1])
    if target.is_file():
        run(target)
    else:
        for size in map(int, sys.argv[2:] or (250_000, 1_000_000)):
            write(target / "cells.h5ad", size)
            subprocess.run([sys.executable, __file__, target / "cells.h5ad"], check=True)
            (target / "cells.h5ad").unlink()
