"""Genes in genome order."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._core.kernels import Array
from .._core.layout import Layout, labels_of, pool_columns, run_edges
from ._chromosomes import chromosome_kind, normalise_chromosomes

_SPAN = 2.0**40  # longer than any chromosome


def midpoints(table: pd.DataFrame) -> Array:
    """The centre of each interval, NaN where it has no position."""
    return (table["Start"].to_numpy(float, na_value=np.nan) + table["End"].to_numpy(float, na_value=np.nan)) / 2


def genome_keys(table: pd.DataFrame, chromosomes: pd.Index, positions: Array | None = None) -> Array:
    """One number per row that sorts by chromosome, then by position (the centre by default). NaN if it has none."""
    own = pd.Categorical(table["Chromosome"])
    codes = np.r_[chromosomes.get_indexer(own.categories), -1][own.codes]
    return np.where(codes >= 0, codes * _SPAN + (midpoints(table) if positions is None else positions), np.nan)


def chromosomes_of(table: pd.DataFrame) -> pd.Index:
    """The chromosomes of a table that is in genome order."""
    return pd.Index(np.asarray(table["Chromosome"].dropna().unique(), dtype=object))


def nearest(queries: pd.DataFrame, targets: pd.DataFrame) -> Array:
    """For each query, the row of `targets` (in genome order) whose centre is nearest on its chromosome, or -1."""
    chromosomes = chromosomes_of(targets)
    wanted, known = genome_keys(queries, chromosomes), genome_keys(targets, chromosomes)
    after = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    before = np.maximum(after - 1, 0)
    rows = np.where(np.abs(known[after] - wanted) <= np.abs(known[before] - wanted), after, before)
    # Genes that share a centre are in order of their starts, so a gene can still find its own row.
    starts, own = targets["Start"].to_numpy(float), queries["Start"].to_numpy(float, na_value=np.nan)
    while (tied := (np.r_[known, np.nan][rows + 1] == wanted) & (starts[rows] < own)).any():
        rows += tied
    return np.where(np.isnan(wanted), -1, rows)


def disjoint_limits(table: pd.DataFrame) -> tuple[Array, Array]:
    """The starts and ends of intervals in genome order, trimmed where neighbours overlap."""
    start, end = table["Start"].to_numpy(np.int64, copy=True), table["End"].to_numpy(np.int64, copy=True)
    centre = (start + end + 1) // 2
    cut = np.clip((end[:-1] + start[1:]) // 2, centre[:-1], np.maximum(centre[1:] - 1, centre[:-1]))
    neighbours = np.diff(pd.factorize(table["Chromosome"])[0]) == 0
    start[1:] = np.where(neighbours, np.maximum(start[1:], cut), start[1:])
    end[:-1] = np.where(neighbours, np.minimum(end[:-1], cut), end[:-1])
    return start, end


def span(genes: pd.DataFrame, first: Array, stop: Array) -> dict[str, Any]:
    """`Chromosome`, `Start` and `End` of runs of `genes`. Runs that do not share a gene do not overlap."""
    start, end = disjoint_limits(genes)
    return {"Chromosome": genes["Chromosome"].array[first], "Start": start[first], "End": end[stop - 1]}


def layout_of(genes: pd.DataFrame) -> Layout:
    """Where chromosomes and arms begin among genes in genome order."""
    chromosomes = run_edges(genes["Chromosome"].cat.codes.to_numpy())
    arms = np.union1d(chromosomes, run_edges(pd.factorize(genes["arm"])[0]))
    centres = midpoints(genes)
    megabases = np.sum(centres[chromosomes[1:] - 1] - centres[chromosomes[:-1]] + 1) / 1e6
    return Layout(chromosomes, arms, len(centres) / megabases)


def choose_chromosomes(var: pd.DataFrame, wanted: str | Iterable[str]) -> list[str]:
    """The chromosomes of `var` that `"autosomes"` (or `"auto"`), `"all"` or a list of names stands for."""
    present = list(var["Chromosome"].astype("category").cat.remove_unused_categories().cat.categories)
    if isinstance(wanted, str) and wanted in ("auto", "autosomes", "all"):
        kinds = {"autosome", "sex"} if wanted == "all" else {"autosome"}
        if chosen := [name for name in present if chromosome_kind(name) in kinds]:
            return chosen
        raise ValueError(f"No gene lies on a known autosome. Name some with chromosomes=: {present[:30]}")
    given = [wanted] if isinstance(wanted, str | int) else list(wanted)
    names = [name if name in present else normalise_chromosomes([name, "Z"])[0] for name in given]
    if unknown := [name for name, standard in zip(given, names, strict=True) if standard not in present]:
        raise ValueError(f"No gene lies on {unknown}. The chromosomes with genes are {present[:50]}.")
    return [name for name in present if name in names]


def on_chromosomes(var: pd.DataFrame, wanted: str | Iterable[str]) -> Array:
    """Which rows of `var` lie on the chromosomes that `choose_chromosomes` gives."""
    return var["Chromosome"].isin(choose_chromosomes(var, wanted)).to_numpy()


@dataclass(frozen=True)
class GeneOrder:
    """Distinct genes in genome order. The columns of `var` at one position are one gene."""

    table: pd.DataFrame
    columns: Array
    edges: Array

    @classmethod
    def of(cls, var: pd.DataFrame, chosen: Array) -> "GeneOrder":
        """Order the `chosen` rows of `var`, which must all have a position."""
        columns = np.flatnonzero(chosen)
        table = var.iloc[columns][["Chromosome", "Start", "End", "arm"]]
        codes = pd.Categorical(table["Chromosome"]).codes
        start, end = table["Start"].to_numpy(np.int64), table["End"].to_numpy(np.int64)
        order = np.lexsort((start, start + end, codes))
        repeats = np.all(np.diff(np.stack([codes, start, end])[:, order]) == 0, axis=0)
        edges = np.flatnonzero(np.r_[True, ~repeats, True])
        if repeats.any():  # so that neither a gene's name nor its rounding depends on the order of var
            shared = np.flatnonzero(np.r_[repeats, False] | np.r_[False, repeats])
            names = table.index.to_numpy(object)[order[shared]].astype(str)
            order[shared] = order[shared][np.lexsort((names, labels_of(edges)[shared]))]
        table = table.iloc[order[edges[:-1]]].astype({"Start": np.int64, "End": np.int64, "Chromosome": "category"})
        table = table.assign(Chromosome=table["Chromosome"].cat.remove_unused_categories()).rename_axis(None)
        return cls(table, columns[order], edges)

    @cached_property
    def layout(self) -> Layout:
        """Where chromosomes and arms begin."""
        return layout_of(self.table)

    @cached_property
    def gene_of_column(self) -> Array:
        """The gene that each of `columns` measures."""
        return labels_of(self.edges)

    @property
    def heads(self) -> Array:
        """The column that gives each gene its name."""
        return self.columns[self.edges[:-1]]

    @cached_property
    def on_y(self) -> Array:
        """Which genes lie on Y."""
        return (self.table["Chromosome"] == "chrY").to_numpy()

    def keep(self, kept: Array) -> "GeneOrder":
        """The order of the genes for which `kept` is true."""
        table = self.table[kept]
        table = table.assign(Chromosome=table["Chromosome"].cat.remove_unused_categories())
        return GeneOrder(table, self.columns[kept[self.gene_of_column]], np.r_[0, np.cumsum(np.diff(self.edges)[kept])])

    def pool(self, values: Array, *, highest: bool = False) -> Array:
        """From rows x all of `var` to rows x genes, with the mean or the `highest` of a gene's columns."""
        return pool_columns(values, self.columns, self.edges, highest=highest)

    def spread(self, values: Array, n_vars: int) -> Array:
        """From genes (the last axis) back to all of `var`, with NaN for columns that were not chosen."""
        source = np.zeros(n_vars, np.int64)
        source[self.columns] = self.gene_of_column
        missing = np.full(n_vars, np.nan, values.dtype)
        missing[self.columns] = 0
        spread = values.take(source, axis=-1, mode="wrap")  # which checks no bounds
        spread += missing
        return spread
