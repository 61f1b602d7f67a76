"""Score vcgh_tl and its peers on every NAME.h5ad that has a NAME.truth.h5ad. docs/peers.md has the method."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from figures import Dna, balanced_accuracy
from run_peer import TOOLS
from scipy import sparse

import vcgh_tl as vc
from vcgh_tl._genome import gene_table

OURS = "vcgh_tl"
THRESHOLDS, USUAL_THRESHOLD = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3), 0.1
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def loci(table):
    """One number for each gene's centre, with chromosomes far apart; NaN off the autosomes."""
    number = pd.to_numeric(table["Chromosome"].astype(str).str.removeprefix("chr"), errors="coerce")
    return (number * 1e10 + (table["Start"].astype(float) + table["End"].astype(float)) / 2).to_numpy(float)


def nearest(wanted, known):
    """The index in `known` of the locus nearest to each one wanted."""
    order = np.argsort(known)[: np.isfinite(known).sum()]
    return order[np.searchsorted((known[order][1:] + known[order][:-1]) / 2, wanted)]


def prepare(source, target):
    """Write what every peer is given: linear values, one autosomal column for each symbol, in genome order."""
    adata = ad.read_h5ad(source)
    vc.pp.annotate_genes(adata)
    cells, places = sparse.issparse(adata.X), loci(adata.var)
    counts = adata.X.toarray() if cells else np.nan_to_num(adata.X)
    if not cells and counts.max() < 30:  # log2(x + 1), or log2 ratios and intensities
        counts = 2**counts - (counts.min() == 0)
    keep = np.isfinite(places)
    if not cells:
        counts = counts / counts.sum(axis=1, keepdims=True) * 1e6
        keep &= np.median(counts, axis=0) >= 5
    table = gene_table(adata.uns["vcgh_annotation"]["genome"] or "GRCh38")
    var = adata.var.assign(place=places, level=counts.mean(axis=0), column=np.arange(adata.n_vars))
    var = var.assign(symbol=table["symbol"].to_numpy()[nearest(places, loci(table))])[keep]
    var = var.sort_values("level").drop_duplicates("symbol", keep="last").sort_values("place")
    obs = adata.obs.astype(object)
    unmarked = pd.Series(None, obs.index, object)
    np.savez(
        target,
        counts=counts[:, var["column"]].astype(np.float32),
        genes=np.asarray(var["symbol"], str),
        chromosome=np.asarray(var["Chromosome"], str),
        start=var["Start"].to_numpy(int),
        end=var["End"].to_numpy(int),
        arm=np.where(var["arm"].astype(str).str.endswith("q"), "q", "p"),
        place=var["place"].to_numpy(),
        all_genes=np.asarray(adata.var_names, str),
        all_places=places,
        rows=np.asarray(adata.obs_names, str),
        kind=np.asarray(obs.get("reference", unmarked).fillna("tested"), str),
        sample=np.asarray(obs.get("sample", obs.get("patient", unmarked)).fillna("all"), str),
        cells=cells,
        labelled="malignant" in ad.read_h5ad(source.with_suffix(".truth.h5ad")).obs,
        cutoff=1.0 if np.median(counts.sum(axis=1)) > 50_000 else 0.1,
    )


def profile_figures(result, given, truth, tuned):
    rows = pd.Index(given["rows"]).get_indexer(truth.obs_names)
    if tuned:
        wanted = pd.Series(given["all_places"], given["all_genes"])[truth.var_names].to_numpy()
        columns = nearest(wanted, pd.Series(given["place"], given["genes"])[result["genes"]].to_numpy())
    else:
        columns = pd.Index(result["genes"]).get_indexer(truth.var_names)
    dna = Dna(truth.X)
    tracks = {
        name: np.nan_to_num(result[name][rows][:, columns]) for name in result if name.startswith(("estimate", "calls"))
    }
    calls, estimate = [dna.of_calls(tracks.pop("calls"))], tracks["estimate"]
    if tuned:  # without an F1 to hold them in check, the extreme thresholds would win by calling all or nothing
        thresholds = THRESHOLDS if "F1" in calls[0] else [USUAL_THRESHOLD]
        calls += [dna.of_calls(np.sign(estimate) * (abs(estimate) > threshold)) for threshold in thresholds]
    best = max(map(dna.of_estimate, tracks.values()), key=lambda each: each.get("r", 0))
    return best | max(calls, key=lambda each: each.get("F1", each.get("recall", -each.get("false", 0))))


def cell_figures(result, malignant, normal):
    verdicts = [result[name] for name in result if name.startswith("verdict")]
    for score in (result[name] for name in result if name.startswith("score")):
        cuts = list(np.percentile(score[normal], [95, 99])) if normal.any() else []
        if malignant.any():
            cuts += list(np.percentile(score, range(10, 100, 10)))
        verdicts += [score > cut for cut in cuts]
    each = [balanced_accuracy(malignant[~normal], verdict[~normal]) for verdict in verdicts]
    return {"cells": max(each)} if each else {}


def entry(stem, prepared, truth, use_reference, tuned):
    """One cell of the table. The figures replace the run's large output in the cache."""
    record, output = Path(f"{stem}.json"), Path(f"{stem}.npz")
    outcome = json.loads(record.read_text()) if record.exists() else {"problem": "not run"}
    if "problem" in outcome:
        return outcome["problem"]
    if "figures" not in outcome:
        with np.load(output) as result, np.load(prepared) as given:
            figures = profile_figures(result, given, truth, tuned) if truth.n_vars else {}
            if "malignant" in truth.obs:
                normal = (given["kind"] != "tested") & use_reference
                figures |= cell_figures(result, truth.obs["malignant"][given["rows"]].to_numpy(), normal)
        outcome["figures"] = {name: float(value) for name, value in figures.items()}
        record.write_text(json.dumps(outcome))
        output.unlink()
    shown = ", ".join(f"{name} {value:.3f}" for name, value in outcome["figures"].items())
    return f"{shown} ({outcome['seconds']:.1f} s)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", type=Path, metavar="COHORT_FOLDER")
    parser.add_argument("--python", action="append", default=[], metavar="TOOL=PATH", help="default: this Python")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep runs, so that none is repeated")
    parser.add_argument("--limit", type=int, default=90, help="wall-clock seconds for one run")
    parser.add_argument("--run", nargs="*", choices=TOOLS, default=TOOLS, help="take the others from the cache")
    options = parser.parse_args()
    pythons = dict(each.split("=", 1) for each in options.python)
    if unknown := set(pythons) - set(TOOLS):
        parser.error(f"--python names {sorted(unknown)}; the tools are {list(TOOLS)}")
    names = sorted(path.name.removesuffix(".truth.h5ad") for path in options.cohorts.glob("*.truth.h5ad"))
    if not names:
        parser.error(f"{options.cohorts} holds no NAME.truth.h5ad")
    with tempfile.TemporaryDirectory() as scratch:
        compare(names, pythons, options.cache or Path(scratch), options)


def compare(names, pythons, cache, options):
    cache.mkdir(parents=True, exist_ok=True)
    settings = []
    for name in names:
        if not (cache / f"{name}.npz").exists():
            prepare(options.cohorts / f"{name}.h5ad", cache / f"{name}.npz")
        with np.load(cache / f"{name}.npz") as given:
            settings += [(name, "given"), (name, "hidden")] if any(given["kind"] != "tested") else [(name, "none")]
    for tool in options.run:
        folder, suffix = (options.cohorts, "h5ad") if tool == OURS else (cache, "npz")
        jobs = [
            (f"{folder / name}.{suffix}", reference == "given", f"{cache / name}.{reference}.{tool}")
            for name, reference in sorted(settings, key=lambda setting: setting[1] == "hidden")
            if not (cache / f"{name}.{reference}.{tool}.json").exists()
        ]
        if jobs:
            command = [pythons.get(tool, sys.executable), Path(__file__).with_name("run_peer.py"), tool]
            command += [str(options.limit), json.dumps(jobs)]
            subprocess.run(command, env=os.environ | ONE_THREAD, stdout=sys.stderr, check=False)
    print("| Cohort | Reference | " + " | ".join(TOOLS) + " |\n" + "|---" * (2 + len(TOOLS)) + "|")
    for name, reference in settings:
        truth = ad.read_h5ad(options.cohorts / f"{name}.truth.h5ad")
        entries = [
            entry(
                cache / f"{name}.{reference}.{tool}", cache / f"{name}.npz", truth, reference == "given", tool != OURS
            )
            for tool in TOOLS
        ]
        print(f"| `{name}` | {reference} | " + " | ".join(entries) + " |", flush=True)


if __name__ == "__main__":
    main()
