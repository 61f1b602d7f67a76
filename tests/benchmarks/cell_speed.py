"""Time scan, regions, aneuploid calls and clones on cells, beside infercnvpy and swiftcnv. Needs both."""

import os

os.environ["TQDM_DISABLE"] = "1"

import sys

import infercnvpy
import numpy as np
import pandas as pd
import scanpy as sc
from measure import peak_bytes, seconds
from swiftcnv.core import SwiftCNV

import vcgh_tl as vc

NORMALS = {"reference_key": "tissue", "reference_cat": "normal"}


def ours(adata):
    vc.tl.lod_scan(adata, **NORMALS)
    vc.tl.call_regions(adata)
    vc.tl.find_clones(adata)


def with_infercnvpy(adata):
    adata.var = adata.var.assign(
        chromosome=adata.var["Chromosome"].astype(str),
        start=np.int64(adata.var["Start"]),
        end=np.int64(adata.var["End"]),
    )
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    infercnvpy.tl.infercnv(adata, **NORMALS)


def with_swiftcnv(adata):
    var = adata.var.astype({"Chromosome": str, "arm": str, "Start": int, "End": int})
    genes = {"gene": var.index, "chr": var["Chromosome"], "arm": var["arm"].str[-1], "chr_arm": "chr" + var["arm"]}
    genes = pd.DataFrame(genes | {"start": var["Start"], "end": var["End"]})
    SwiftCNV(
        adata.X, pd.DataFrame({"cell_name": adata.obs_names, "reference": adata.obs["tissue"] == "normal"}), genes
    ).run()


def main(*sizes):
    for n in map(int, sizes or (10_000, 50_000)):
        adata = vc.datasets.simulate(
            mode="cells", n_tumours=n * 7 // 10, n_normals=n * 3 // 10, n_genes=20_000, depth=3600
        )
        vc.pp.annotate_genes(adata)
        time, peak = seconds(ours, adata.copy, repeats=3), peak_bytes(ours, adata.copy)
        print(f"{n:,} cells, {adata.X.nnz // n:,} genes in each: {time:.2f} s, {peak / 1e6:.0f} MB above the input")
        for name, peer in {"infercnvpy": with_infercnvpy, "swiftcnv": with_swiftcnv}.items():
            theirs = seconds(peer, adata.copy, repeats=1)
            print(f"  {name}: {theirs:.1f} s, {theirs / time:.1f}x as long", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
