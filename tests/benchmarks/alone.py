"""Tumours with no reference, together and one at a time: python alone.py COHORT.h5ad ...

Each COHORT.truth.h5ad holds the DNA's log2 ratios. docs/peers.md defines the figures.
"""

import logging
import sys
from pathlib import Path

import anndata as ad
import pandas as pd
from figures import Dna

import vcgh_tl as vc

N_ALONE = 24


def figures(parts, truth):
    for part in parts:
        vc.tl.call_regions(part)
    log2, state = (
        pd.concat([vc.get.copy_number(part, kind=kind) for part in parts]).loc[truth.index, truth.columns].fillna(0)
        for kind in ("log2", "state")
    )
    dna = Dna(truth.to_numpy())
    found = dna.of_estimate(log2.to_numpy()) | dna.of_calls(state.to_numpy())
    return " | ".join(f"{value:.3f}" for value in found.values())


def main(*cohorts):
    logging.disable()
    print("| Cohort | Together: r | F1 | false | Alone: r | F1 | false |\n" + "|---" * 7 + "|")
    for path in map(Path, cohorts):
        adata, truth = ad.read_h5ad(path), ad.read_h5ad(path.with_suffix(".truth.h5ad")).to_df().dropna(how="all")
        alone = [adata[[name]].copy() for name in truth.index[:N_ALONE]]
        print(f"| `{path.stem}` | {figures([adata], truth)} | {figures(alone, truth.iloc[:N_ALONE])} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
