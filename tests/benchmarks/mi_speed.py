"""Time one pass of mutual information over all pairs, beside blocked float32 matrix products with table look-ups."""

import os

os.environ["TQDM_DISABLE"] = "1"

import anndata as ad
import numpy as np
from measure import peak_bytes, seconds
from scipy.special import xlogy

import vcgh_tl as vc

THRESHOLD = 0.9


def baseline(calls, block=256):
    """The number of pairs above the threshold. It visits each pair once, and needs four products for nine cells."""
    n = len(calls)
    table = (xlogy(np.arange(n + 1), np.arange(n + 1) / n) / -n / np.log(3)).astype(np.float32)
    up, down = (np.ascontiguousarray((calls == sign).T, np.float32) for sign in (1, -1))
    ups, downs = (plane.sum(axis=1).astype(np.int32) for plane in (up, down))
    entropy, found = table[ups] + table[downs] + table[n - ups - downs], 0
    for i in range(0, len(up), block):
        for j in range(i, len(up), 4 * block):
            a, b = slice(i, i + block), slice(j, j + 4 * block)
            uu, ud, du, dd = ((x[a] @ y[b].T).astype(np.int32) for x in (up, down) for y in (up, down))
            u0, d0 = ups[a, None] - uu - ud, downs[a, None] - du - dd
            zu, zd = ups[b] - uu - du, downs[b] - ud - dd
            cells = (uu, ud, du, dd, u0, d0, zu, zd, (n - ups - downs)[a, None] - zu - zd)
            found += np.count_nonzero(entropy[a, None] + entropy[b] - sum(map(table.take, cells)) > THRESHOLD)
    return found


def main():
    for n_genes, n_samples in [(5584, 16), (20_000, 100), (10_000, 1000)]:
        calls = np.random.default_rng(0).choice(np.float32([-1, 0, 1]), (n_samples, n_genes), p=[0.2, 0.65, 0.15])
        adata = ad.AnnData(calls, layers={"calls": calls})
        slow = seconds(baseline, calls.copy, repeats=2)
        fast = seconds(
            lambda data: vc.tl.mutual_information(data, calls="calls", threshold=THRESHOLD, n_permutations=0),
            adata.copy,
        )
        print(f"{n_genes:,} x {n_samples:,}: {fast:.3f} s against {slow:.2f} s, {slow / fast:.1f}x faster", flush=True)
    adata = vc.datasets.simulate(n_tumours=1000, n_normals=0, n_genes=20_000, noise=0.8)
    peak = peak_bytes(vc.tl.mutual_information, lambda: adata)
    print(f"20,000 x 1,000 with permutations: {peak / 1e6:.0f} MB, {adata.varp['vcgh_mi'].nnz // 2:,} edges")


if __name__ == "__main__":
    main()
