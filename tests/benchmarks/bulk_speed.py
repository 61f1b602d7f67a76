"""Time the bulk scan beside infercnvpy on 1,000 samples x 20,000 genes. Needs infercnvpy."""

import os

os.environ["TQDM_DISABLE"] = "1"

import infercnvpy
import numpy as np
from measure import peak_bytes, seconds

import vcgh_tl as vc

NORMALS = {"reference_key": "tissue", "reference_cat": "normal"}
PAPER = {"correct": False, "floor": 10, "method": "fold_change", "window": 6, "background": "genome"}


def scan(**options):
    def run(adata):
        vc.tl.lod_scan(adata, **NORMALS, **options)
        vc.tl.call_regions(adata)

    return run


def cohort():
    """Both tools get the genes' positions, since infercnvpy cannot look them up."""
    adata = vc.datasets.simulate(n_tumours=950, n_normals=50, n_genes=20_000)
    del adata.layers["dna"]
    vc.pp.annotate_genes(adata)
    var = adata.var
    return adata, var.assign(chromosome=var["Chromosome"].astype(str), start=np.int64(var.Start), end=np.int64(var.End))


def main():
    adata, peer_var = cohort()

    def for_peer():
        data = adata.copy()
        data.var = peer_var
        return data

    peer = seconds(lambda data: infercnvpy.tl.infercnv(data, **NORMALS), for_peer)
    print(f"infercnvpy.tl.infercnv  {peer:.2f} s")
    for name, run in {"defaults": scan(), "paper's settings": scan(**PAPER)}.items():
        time, memory = seconds(run, adata.copy), peak_bytes(run, adata.copy) / adata.X.nbytes
        print(f"{name:23} {time:.2f} s, {time / peer:.2f} of infercnvpy's; peak {memory:.1f}x the input")
    scanned = vc.tl.call_regions(adata, **NORMALS, copy=True)
    print(f"common_regions          {seconds(vc.tl.common_regions, scanned.copy):.2f} s with 1,000 permutations")


if __name__ == "__main__":
    main()
