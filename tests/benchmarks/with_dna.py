"""Common regions and `combine_dna` on a cohort with measured segments: python with_dna.py COHORT.h5ad DNA.seg"""

import sys

import anndata as ad
import numpy as np
import pandas as pd

import vcgh_tl as vc
from vcgh_tl._core.calls.concordance import centred
from vcgh_tl._core.segment import hmm
from vcgh_tl._core.segment.fusion import dna_evidence
from vcgh_tl._genome import layout_of
from vcgh_tl.tl._dna import measured_dna


def figures(name, truth, log2, state):
    truth, known = np.clip(truth, -1.5, 1.5), np.isfinite(truth)
    r = np.median(
        [np.corrcoef(a[k], b[k])[0, 1] for a, b, k in zip(truth, log2, known, strict=True) if a[k].std() > 0.1]
    )
    hits = np.sum(state * truth > 0.2)
    f1 = 2 * hits / (hits + np.sum(np.abs(truth) > 0.2) + np.sum((state != 0) & (state * truth < 0.1)))
    print(f"| {name} | {r:.3f} | {f1:.3f} | {np.sqrt(np.nanmean((log2 - truth) ** 2)):.3f} |")


def tracks(get, adata):
    return (get(adata, kind=kind, by="locus").to_numpy() for kind in ("log2", "state"))


def main(cohort, seg):
    adata, segments = ad.read_h5ad(cohort), vc.io.read_seg(seg)
    vc.pp.annotate_genes(adata, genome=segments.attrs["genome"])
    vc.tl.common_regions(adata)
    print(vc.get.common_regions(adata)[["cytoband", "state", "level", "frequency", "qvalue"]].to_string())
    genes = adata.uns["vcgh"]["genes"]
    truth = centred(measured_dna(adata, segments, genes, adata.obs_names)[0])
    paired = np.isfinite(truth).any(axis=1)
    adata, truth, rng = adata[paired].copy(), truth[paired], np.random.default_rng(0)
    log2, state = tracks(vc.get.copy_number, adata)
    tiles = [genes["Chromosome"], genes["Start"] // 10_000_000]
    for name, sign in (("gain", 1), ("loss", -1)):
        for cut in (0.2, 0.3):
            both = pd.DataFrame({"ours": np.mean(state == sign, 0), "dna": np.mean(sign * truth > cut, 0)}, genes.index)
            by_gene, by_tile = (table.corr().iloc[0, 1] for table in (both, both.groupby(tiles, observed=True).mean()))
            print(f"{name} frequency, DNA beyond {cut}: r = {by_gene:.3f} by gene, {by_tile:.3f} by 10 Mb")

    print("| Evidence | r | F1 | RMS error |")
    figures("Expression", truth, log2, state)
    for share, noise in [(0.1, 0.3), (0.02, 0.3)]:
        poor = np.where(rng.random(truth.shape) < share, truth + rng.normal(0, noise, truth.shape), np.nan)
        layout = layout_of(genes)
        evidence = dna_evidence(poor, layout)
        alone = hmm.segment(lambda _, evidence=evidence: evidence, layout)[0][:, layout.bin_of_gene]
        figures(
            f"DNA at {share:.0%} of genes, noise {noise}, segmented",
            truth,
            alone,
            np.sign(alone) * (np.abs(alone) > 0.15),
        )
        vc.tl.combine_dna(adata, dna=pd.DataFrame(poor, adata.obs_names, genes.index))
        figures("Both", truth, *tracks(vc.get.posterior, adata))
    for half in (0, 1):
        held = np.arange(adata.n_obs) % 2 == half
        figures(f"Half {half + 1}, expression", truth[held], log2[held], state[held])
        vc.tl.combine_dna(adata, dna=segments[segments["sample"].isin(adata.obs_names[~held])])
        figures(f"Half {half + 1}, with the other half's DNA", truth[held], *tracks(vc.get.posterior, adata[held]))


if __name__ == "__main__":
    main(*sys.argv[1:])
