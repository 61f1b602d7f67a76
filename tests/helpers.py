"""Small inputs and comparisons that several test files share."""

import anndata as ad
import numpy as np
import pandas as pd

import vcgh_tl as vc

NORMALS = {"reference_key": "tissue", "reference_cat": "normal"}
PAPER = {"correct": False, "floor": 10, "method": "fold_change", "window": 6, "background": "genome"}


def placed(values, sizes, names=None):
    """Rows x genes on chromosomes of the given sizes, a gene every 100 kb. Rows are s0, s1, ..."""
    values = np.atleast_2d(np.asarray(values, np.float32))
    start = np.concatenate([np.arange(size) for size in sizes]) * 100_000
    names = names or [f"chr{i + 1}" for i in range(len(sizes))]
    var = pd.DataFrame({"chromosome": np.repeat(names, sizes), "start": start, "end": start + 10_000})
    obs = pd.DataFrame(index=[f"s{i}" for i in range(len(values))])
    return ad.AnnData(values, obs=obs, var=var.set_axis([f"g{i}" for i in range(len(var))]))


def noise(n_rows, sizes, seed=0, names=None, sd=0.3):
    """Log2 expression with no event."""
    rng = np.random.default_rng(seed)
    return placed(rng.normal(9, 1, sum(sizes)) + rng.normal(0, sd, (n_rows, sum(sizes))), sizes, names)


def states(adata, **options):
    return vc.get.copy_number(adata, kind="state", **options)


def agreement(first, second):
    """The share of the calls made in either object that both make."""
    a = states(first).fillna(0)
    b = states(second).loc[a.index, a.columns].fillna(0)
    return np.mean((a == b).to_numpy()[((a != 0) | (b != 0)).to_numpy()])


def f1(adata):
    """F1 of the calls against layers["dna"], leaving out changes too small to judge."""
    dna, called = adata.layers["dna"], states(adata).fillna(0).to_numpy()
    hits = np.sum(called * dna > 0.2)
    return 2 * hits / (hits + np.sum(np.abs(dna) > 0.2) + np.sum((called != 0) & (called * dna < 0.1)))


def reloaded(adata, folder, kind="h5ad"):
    path = folder / f"{len(list(folder.iterdir()))}.{kind}"
    getattr(adata, f"write_{kind}")(path)
    return getattr(ad, f"read_{kind}")(path)


def plant(adata, rows, arm, log2):
    """Change the copy number of an arm in log2(x + 1) values."""
    vc.pp.annotate_genes(adata)
    cells = np.ix_(np.arange(adata.n_obs)[rows], np.flatnonzero(adata.var["arm"] == arm))
    adata.X[cells] = np.log2((np.exp2(adata.X[cells]) - 1) * 2**log2 + 1)
    return adata


def arm_states(adata):
    return vc.get.arms(adata, kind="state")


def median_correlation(adata):
    """The correlation with layers["dna"] of the median sample whose DNA varies."""
    dna, estimate = np.clip(adata.layers["dna"], -1.5, 1.5), vc.get.copy_number(adata).to_numpy()
    pairs = [(a[known], b[known]) for a, b in zip(dna, estimate, strict=True) if (known := np.isfinite(a + b)).any()]
    return np.median([np.corrcoef(a, b)[0, 1] for a, b in pairs if a.std() > 0.1])
