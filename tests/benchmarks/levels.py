"""Precision and recall of the levels +2 and -2 over all genes: python levels.py COHORT.h5ad ...

Each COHORT.truth.h5ad holds the DNA's log2 ratios. docs/accuracy.md has the method.
"""

import sys
from pathlib import Path

import anndata as ad
import numpy as np

import vcgh_tl as vc
from vcgh_tl._core.calls.concordance import centred

REAL, NOT_REAL = 1.2, {1: 0.7, -1: 0.8}  # log2: DNA between these is not judged


def main(*cohorts):
    print("| Cohort | +2: precision | recall | -2: precision | recall | Error of purity |\n" + "|---" * 6 + "|")
    for path in map(Path, cohorts):
        adata, truth = ad.read_h5ad(path), ad.read_h5ad(path.with_suffix(".truth.h5ad"))
        vc.tl.call_regions(adata)
        dna = truth.to_df().dropna(how="all")
        level = vc.get.copy_number(adata, kind="level").loc[dna.index, dna.columns].to_numpy()
        figures = []
        for sign, limit in NOT_REAL.items():
            size, called = sign * centred(dna.to_numpy()), level == 2 * sign
            hits = np.sum(called & (size > REAL))
            figures += [hits / (hits + np.sum(called & (size < limit))), hits / np.sum(size > REAL)]
        figures.append((adata.obs["vcgh_purity"].fillna(0.5) - truth.obs.get("purity", np.nan)).abs().mean())
        print(f"| `{path.stem}` | " + " | ".join(f"{value:.2f}" for value in figures) + " |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
