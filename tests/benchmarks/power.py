"""Recall and false regions in simulations with co-expressed neighbours. Prints the tables of docs/accuracy.md."""

import numpy as np
import pandas as pd

import vcgh_tl as vc

SIZES = (5, 10, 20, 50, 100, 500)


def overlaps(intervals, others):
    """The share of each interval that `others` of its sample and state cover."""
    pairs = intervals.reset_index().merge(others, on=["sample", "Chromosome", "state"], suffixes=("", "_other"))
    shared = np.minimum(pairs["End"], pairs["End_other"]) - np.maximum(pairs["Start"], pairs["Start_other"])
    covered = shared.clip(lower=0).groupby(pairs["index"]).sum().reindex(intervals.index, fill_value=0)
    return covered / (intervals["End"] - intervals["Start"])


def trial(seed, scan=None, fdr=0.05, min_log2=None, **design):
    """The planted events, with whether half of each was called, and the share of regions that touch none."""
    adata = vc.datasets.simulate(n_genes=12_000, rng=seed, **design)
    vc.tl.lod_scan(adata, reference_key="tissue", reference_cat="normal", **scan or {})
    vc.tl.call_regions(adata, fdr=fdr, min_log2=min_log2)
    events, regions = adata.uns["events"], vc.get.regions(adata)
    return events.assign(found=overlaps(events, regions) >= 0.5), np.mean(overlaps(regions, events) == 0) if len(
        regions
    ) else 0


def row(n_samples, **design):
    n_normals = max(1, n_samples // 10)
    design |= {"n_tumours": n_samples - n_normals, "n_normals": n_normals, "event_sizes": SIZES}
    trials = [trial(seed, **design) for seed in range(max(3, 300 // n_samples))]
    events = pd.concat([events for events, _ in trials])
    # Events that a chromosome's end cut short count with the size that was drawn.
    recall = events["found"].groupby(np.take(SIZES, np.searchsorted(SIZES, events["n_genes"]))).mean()
    return " | ".join(f"{value:.2f}" for value in recall) + f" | {np.mean([false for _, false in trials]):.3f} |"


def main():
    print("| Samples | Purity | Copies | " + " | ".join(map(str, SIZES)) + " | False regions |")
    print("|---" * (len(SIZES) + 4) + "|")
    for n_samples, purity in [(2, 0.8), (9, 0.8), (30, 0.8), (200, 0.8), (30, 1), (30, 0.5), (30, 0.3)]:
        print(f"| {n_samples} | {purity} | 1 or 3 | {row(n_samples, purity=purity)}", flush=True)
    print(f"| 30 | 0.8 | 0 or 8 | {row(30, copies=(0, 8))}")
    paper = {"correct": False, "method": "fold_change", "window": 6, "background": "genome"}
    for name, options in {"defaults": {}, "min_log2=0": {"min_log2": 0}, "paper's scan": {"scan": paper}}.items():
        alarms = sum(trial(seed, n_tumours=16, n_normals=4, n_events=0, **options)[1] > 0 for seed in range(200))
        print(f"{name}: {alarms} of 200 cohorts with no event report a region", flush=True)


if __name__ == "__main__":
    main()
