"""Write vcgh_tl/_genome/data/atlas.npz, and print what its rank, noise and null rest on.

Usage: python docs/scripts/build_atlas.py SOURCES

SOURCES is a folder with the unpacked packages that docs/data.md lists. Needs rdata. Everything is chosen on samples
that were left out of the training, together with those that resemble them.
"""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import atlas_sources
import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster import hierarchy

from vcgh_tl import _genome
from vcgh_tl._core.kernels import Array
from vcgh_tl._core.layout import Layout
from vcgh_tl._core.model import levels
from vcgh_tl._core.model.fit import fit
from vcgh_tl._core.model.model import Context, Model, Predictor
from vcgh_tl._core.model.patterns import Ridge, principal_patterns
from vcgh_tl._core.runs import Runs
from vcgh_tl._core.segment import hmm
from vcgh_tl._core.segment.evidence import Evidence, ratio_evidence
from vcgh_tl._core.segment.partition import CUT_PENALTY, best_partition
from vcgh_tl._core.segment.significance import Null

OUT = Path(_genome.__file__).parent / "data" / "atlas.npz"
EXPRESSED = 2  # nTPM, in a quarter of the tissues and cell types
N_FOLDS, N_KINDS = 8, 40  # rows are left out by kind: all the regions of the brain go together
RANKS = (20, 40, 60, 80, 100, 120, 140)
GOOD_ENOUGH = 1.02  # the smallest rank whose error is within this of the best
LEAST_VARIANCE = 0.03
WINDOWS = (20, 60, 200)  # genes
MALE_TISSUES = ["nTPM_prostate", "nTPM_epididymis", "nTPM_seminal_vesicle"]
Y_COEXPRESSION = 3.0  # its few genes rise and fall together between tissues
N_MARKERS = 60
NORMAL_CELLS = [
    ["Macrophages", "Kupffer cells", "monocytes"],
    ["T-cells", "NK-cells"],
    ["Fibroblasts", "Endometrial stromal cells"],
    ["Endothelial cells"],
]
IMMUNE_AND_STROMAL = [
    *(name for kind in NORMAL_CELLS for name in kind),
    *["B-cells", "Plasma cells", "dendritic cells", "granulocytes", "Hofbauer cells", "Langerhans cells"],
    *["Microglial cells", "Smooth muscle cells", "Ovarian stromal cells", "Adipocytes", "Peritubular cells"],
    *["Leydig cells", "Lymphatic endothelial cells"],
]
WHOLE = ["tissues", "cell types", "endometrium"]  # the studies that measure nearly every gene


@dataclass(frozen=True)
class Training:
    """Rows x genes of diploid log2 levels, with each row's study and weight."""

    logs: Array
    study: Array
    weight: Array

    def __getitem__(self, rows: Array) -> "Training":
        return Training(self.logs[rows], self.study[rows], self.weight[rows])


def choose_genes(studies: list[atlas_sources.Study]) -> _genome.GeneOrder:
    """The genes that many tissues express, on the autosomes and X."""
    normal = pd.concat([study.values for study in studies[:2]], axis=1, join="inner")
    table = _genome.gene_table("GRCh38", descriptions=False)
    table = table.assign(arm=_genome.arm_labels("GRCh38", table["Chromosome"], table["Start"]))
    chosen = table.index.isin(normal.index[normal.quantile(0.75, axis=1) > EXPRESSED])
    return _genome.GeneOrder.of(table, chosen & ~table["Chromosome"].isin(["chrY", "chrM"]).to_numpy())


def diploid_levels(studies: list[atlas_sources.Study], genes: Array) -> Training:
    """Each study on one scale, less its DNA. Genes that a study lacks are predicted from those that it has."""
    parts, usual = [], None
    for study in studies:
        values = study.values.reindex(genes).T.to_numpy(np.float32)
        if study.dna is not None:
            dna = study.dna.reindex(index=genes, columns=study.values.columns).T.fillna(0).clip(-1.5, 2)
            values /= np.exp2(dna.to_numpy(np.float32))
        amounts = levels.Amounts(np.ascontiguousarray(values), *np.zeros((2, len(values)), np.float32))
        usual = amounts.typical() if usual is None else usual
        parts.append(amounts.scaled_to(usual).logs())
    normal = np.vstack(parts[:2])
    mean, basis = normal.mean(axis=0), (normal - normal.mean(axis=0)) / np.sqrt(len(normal))
    basis = np.vstack([basis, np.ones_like(mean), mean], dtype=np.float32)
    for logs in parts[2:]:
        ridge, predicted = Ridge(basis, np.isfinite(logs[0]) / (normal.var(axis=0) + 0.1)), np.zeros_like(logs)
        amounts = np.zeros((len(logs), len(basis)), np.float32)
        ridge.improve(amounts, predicted, np.nan_to_num(logs - mean), [ridge.inverse] * len(logs))
        logs[:] = np.where(np.isnan(logs), mean + predicted, logs)
    sizes = [len(logs) for logs in parts]
    weight = np.repeat([study.share / size for study, size in zip(studies, sizes, strict=True)], sizes)
    return Training(np.vstack(parts), np.repeat([study.name for study in studies], sizes), weight)


def exon_patterns(exons: pd.DataFrame) -> Array:
    """Biases by length and GC content, which differ between counts and TPM, and between libraries."""
    standard = stats.zscore([np.log(exons["eff_length"]), exons["gc"]], axis=1, nan_policy="omit")
    length, gc = np.nan_to_num(standard).clip(-3, 3)
    return np.array([0.3 * length, 0.3 * gc, *(0.05 * x for x in (length**2 - 1, gc**2 - 1, length * gc))], np.float32)


def trained(model: Model, data: Training, rank: int, fixed: Array) -> Model:
    """`model` with the mean and the leading patterns of `data`, after the `fixed` ones."""
    weight = (data.weight / data.weight.sum()).astype(np.float32)
    mean = weight @ data.logs
    rows = data.logs - mean
    rows = (rows - np.median(rows, axis=1, keepdims=True)) * np.sqrt(weight)[:, None]
    return replace(model, mean=mean, patterns=np.vstack([fixed, principal_patterns(rows, 1 / model.variance, rank)]))


def folds_of(data: Training) -> Array:
    """A fold for each row of the whole studies, and -1 for the others. Rows that are alike share a fold."""
    whole = np.isin(data.study, WHOLE)
    kinds = hierarchy.fclusterdata(data.logs[whole], N_KINDS, "maxclust", "correlation", method="average")
    folds = np.full(len(whole), -1)
    # The tumours are one tissue, yet must teach something in every fold.
    folds[whole] = np.where(data.study[whole] == "endometrium", np.arange(whole.sum()), kinds) % N_FOLDS
    return folds


def held_out(model: Model, data: Training, folds: Array, rank: int, fixed: Array, context: Context) -> Array:
    """The ratios of the rows that have a fold, each against an atlas that never saw that fold."""
    ratios = np.empty_like(data.logs)
    for fold in range(N_FOLDS):
        predictor = Predictor(trained(model, data[folds != fold], rank, fixed), context)
        ratios[folds == fold] = predictor(data.logs[folds == fold]).values
    return ratios[folds >= 0]


def noise_of(ratios: Array, data: Training) -> Array:
    """Each gene's variance, with the rows brought to one noise, and one wild value counting as 3 at most."""
    scales = np.median(ratios**2, axis=1, keepdims=True)
    squares = np.minimum(ratios**2 * np.median(scales) / scales, 9)
    return (np.average(squares, axis=0, weights=data.weight) + LEAST_VARIANCE).astype(np.float32)


def window_error(ratios: Array, data: Training, model: Model, context: Context) -> float:
    """The root mean square of what diploid rows show as their copy number, over the longest of the `WINDOWS`."""
    evidence = ratio_evidence(
        ratios, None, context.gene_model(model.variance, model.response, model.focal_rate), context.layout
    )
    return float(
        np.average(np.mean(evidence.smooth(context.layout, WINDOWS[-1]) ** 2, axis=1), weights=data.weight) ** 0.5
    )


class Scanned(NamedTuple):
    """Diploid rows as a scan sees them."""

    track: Array
    evidence: Evidence
    null: Null
    layout: Layout

    @classmethod
    def of(cls, ratios: Array, model: Model, context: Context) -> "Scanned":
        """Segment rows x genes of ratios against `model`."""
        genes, layout = context.gene_model(model.variance, model.response, model.focal_rate), context.layout
        read = partial(ratio_evidence, ratios, genes=genes, layout=layout)
        return cls(*hmm.segment(read, layout, model.null.inflation), model.null, layout)

    def windows(self, starts: Array | slice) -> tuple[Array, Array, Array]:
        """The z-scores and limits, in genes, of windows that start at some bins and at each chromosome."""
        flags = np.zeros(self.track.shape, bool)
        flags[:, starts] = flags[:, self.layout.chromosome_bins[:-1]] = True
        runs = Runs.tiling(flags)
        return self.evidence.over(runs).z, self.layout.bin_edges[runs.first], self.layout.bin_edges[runs.stop]

    def drift(self) -> float:
        """What each gene adds to the variance of an arm's z-score, beyond co-expression."""
        z, first, stop = self.windows(self.layout.arm_bins[:-1])
        return float(np.sum(z**2 - replace(self.null, drift=0).variances(first, stop)) / np.sum(stop - first))

    def scores(self, drift: float) -> Array:
        """The scaled z-scores of windows that were not chosen for them."""
        parts = (self.windows(slice(None, None, self.layout.bins_in(n_genes))) for n_genes in WINDOWS)
        return np.concatenate([z / replace(self.null, drift=drift).variances(*limits) ** 0.5 for z, *limits in parts])

    def best_pvalues(self, **calibration: float) -> Array:
        """The lowest p-value on each chromosome of each row."""
        runs = best_partition(self.track, self.evidence, self.layout, CUT_PENALTY * self.null.inflation)
        first, stop = self.layout.bin_edges[runs.first], self.layout.bin_edges[runs.stop]
        pvalues = replace(self.null, **calibration).pvalues(self.evidence.over(runs).z, first, stop, self.layout)
        return np.minimum.reduceat(pvalues, np.flatnonzero(np.isin(runs.first, self.layout.chromosome_bins)))


def context_of(order: _genome.GeneOrder) -> tuple[Array, Context]:
    """The IDs and the context of genes of the table."""
    known = _genome.identify(order.table, _genome.gene_table("GRCh38")["ensembl"].to_numpy()[order.heads], "GRCh38")
    return known.ids, _genome.gene_context(order, known, None)


def as_cohort(model: Model, logs: Array, order: _genome.GeneOrder, kept: Array) -> Scanned:
    """Samples of different people, which refine `model` on the `kept` genes."""
    context = context_of(order.keep(kept))[1]
    refined, ratios = fit(model.take(np.flatnonzero(kept)), logs.compress(kept, axis=1), kept[kept], context)
    return Scanned.of(ratios.values, refined, context)


def calibrated(null: Null, scans: list[Scanned]) -> Null:
    """`null` with the drift of the first of the `scans`, and the tail of them all."""
    drift = scans[0].drift()
    freedom = float(stats.t.fit(np.concatenate([scan.scores(drift) for scan in scans]), floc=0)[0])

    def pvalues(searches: float) -> Array:
        return np.concatenate([scan.best_pvalues(drift=drift, freedom=freedom, searches=searches) for scan in scans])

    # So many searches that 1% of the chromosomes have a p-value of 0.01.
    searches = float(np.log1p(-0.01) / np.log1p(-np.quantile(pvalues(1), 0.01)))
    found = pvalues(searches)
    print(f"Null: inflation {null.inflation:.2f}, drift {drift:.4f}, freedom {freedom:.1f}, searches {searches:.1f}")
    print(f"Of {len(found):,} chromosomes:", *(f"{np.mean(found <= p):.4f} at p = {p};" for p in (0.1, 0.01, 0.001)))
    return replace(null, drift=drift, freedom=freedom, searches=searches)


def in_usual_tumour(studies: list[atlas_sources.Study], data: Training, genes: Array) -> Array:
    """For the genes that best mark each kind of normal cell, their level in the median tumour. NaN for the others."""
    types = studies[1].values.loc[genes].reset_index(drop=True)
    others = types.drop(columns=IMMUNE_AND_STROMAL).quantile(0.9, axis=1) + 1
    markers = np.unique([(types[kind].min(axis=1) / others).nlargest(N_MARKERS).index for kind in NORMAL_CELLS])
    tumours, levels = (
        data.logs[data.study == "endometrium"][~studies[2].diploid][:, markers],
        np.full(len(genes), np.nan),
    )
    levels[markers] = np.median(tumours, axis=0)
    return levels.astype(np.float32)


def with_y(parts: dict[str, Any], tissues: pd.DataFrame, genes: Array, exons: pd.DataFrame) -> dict[str, Any]:
    """The atlas with the genes of Y, at their level in the tissues that only men have."""
    table = _genome.gene_table("GRCh38")
    male, on_y = tissues[MALE_TISSUES], tissues.index[table["Chromosome"].iloc[tissues.index] == "chrY"]
    on_y = on_y[male.loc[on_y].min(axis=1) > EXPRESSED]
    values = np.ascontiguousarray(male.loc[[*genes, *on_y]].T, np.float32)
    amounts = levels.Amounts(values, *np.zeros((2, len(values)), np.float32)).scaled_to(
        levels.amounts_of(parts["mean"])
    )
    fixed = exon_patterns(exons.reindex([*genes, *on_y]))[:, len(genes) :]
    added = {
        "genes": table["ensembl"].to_numpy(object)[on_y],
        "mean": amounts.logs()[:, len(genes) :].mean(axis=0),
        "patterns": np.pad(fixed, ((0, len(parts["patterns"]) - len(fixed)), (0, 0))),
        "variance": np.quantile(parts["variance"], 0.9),  # no pattern predicts them
        "coexpression": Y_COEXPRESSION,
        "response": 1,
        "focal_rate": 0,
        "in_usual_tumour": np.nan,
    }
    for name, value in added.items():
        tail = np.broadcast_to(value, (*parts[name].shape[:-1], len(on_y))).astype(parts[name].dtype)
        parts[name] = np.concatenate([parts[name], tail], axis=-1)
    return parts


def main(sources: Path) -> None:
    """Train, validate and write the atlas."""
    studies, exons = atlas_sources.studies(sources), atlas_sources.exons(sources)
    order = choose_genes(studies)
    ids, context = context_of(order)
    data, fixed = diploid_levels(studies, order.heads), exon_patterns(exons.reindex(order.heads))
    folds, ones = folds_of(data), np.ones(len(ids), np.float32)
    tested = data[folds >= 0]
    null = Null(ones, drift=0.0, freedom=10.0, searches=1.0)
    model = Model(
        ids, ones, data.logs.var(axis=0) + LEAST_VARIANCE, ones, 0 * ones, fixed, null, "atlas", False, len(data.logs)
    )

    errors = {}
    for rank in (RANKS[-1], RANKS[-1]):  # the noise weighs the genes, and comes from the fit
        model = replace(model, variance=noise_of(held_out(model, data, folds, rank, fixed, context), tested))
    for rank in RANKS:
        errors[rank] = window_error(held_out(model, data, folds, rank, fixed, context), tested, model, context)
    rank = min(rank for rank in RANKS if errors[rank] <= GOOD_ENOUGH * min(errors.values()))
    print(
        "Error of windows in rows left out, by rank:",
        ", ".join(f"{each}: {error:.4f}" for each, error in errors.items()),
    )
    model = replace(model, variance=noise_of(held_out(model, data, folds, rank, fixed, context), tested))
    ratios = held_out(model, data, folds, rank, fixed, context)
    # Tumours less their DNA still have what the DNA missed, so only normal rows make the null.
    ratios = ratios[tested.study != "endometrium"]
    for _ in range(2):
        scan = Scanned.of(ratios, model, context)
        model = replace(model, null=model.null.updated(scan.evidence, scan.track, context.layout))
    # Sex and inactivation change X, so it is no diploid chromosome.
    autosomal = (order.table["Chromosome"] != "chrX").to_numpy()
    scans = [
        Scanned.of(
            ratios.compress(autosomal, axis=1),
            model.take(np.flatnonzero(autosomal)),
            context_of(order.keep(autosomal))[1],
        )
    ]
    for study in studies:
        if study.diploid is not None:
            own, measured = data.study == study.name, np.isin(order.heads, study.values.index)
            others = trained(model, data[~own], rank, fixed)
            scans.append(as_cohort(others, data.logs[own][study.diploid], order, autosomal & measured))
    model = replace(trained(model, data, rank, fixed), null=calibrated(model.null, scans))

    parts = model.to_arrays() | {"in_usual_tumour": in_usual_tumour(studies, data, order.heads)}
    parts = with_y(parts, studies[0].values, order.heads, exons)
    mouse = atlas_sources.mouse_orthologues(sources).reindex(parts["genes"]).fillna("").to_numpy("U")
    parts |= {"genes": parts["genes"].astype("U"), "patterns": parts["patterns"].astype(np.float16)}
    np.savez_compressed(OUT, **parts, mouse_genes=mouse)
    print(
        f"{Model.from_arrays(parts)}; {np.sum(mouse != ''):,} genes in mouse; median noise {np.median(model.variance) ** 0.5:.2f}"
    )
    print(f"{OUT.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
