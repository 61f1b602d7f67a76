"""Which gene each one is, whatever its name and the build of its coordinates."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from .._core.kernels import Array
from ._identifiers import match_genes
from ._order import chromosomes_of, genome_keys, nearest
from ._tables import gene_table

_SPECIES = ("GRCh38", "GRCm38")
_SAME_CHROMOSOME = 0.8  # other mammals have the same symbols, but on other chromosomes


@dataclass(frozen=True)
class Identities:
    """Genes in the table of `genome`, which is "" for a species that is not built in.

    `ids` are Ensembl IDs, or the genes' own names. `nearest_rows` has each gene's row in the table or, failing that,
    the row of a gene at its place, or -1.
    """

    genome: str
    ids: Array
    nearest_rows: Array

    def take(self, genes: Array) -> "Identities":
        """Some of the genes."""
        return Identities(self.genome, self.ids[genes], self.nearest_rows[genes])


def identify(genes: pd.DataFrame, names: Array, build: str) -> Identities:
    """Identify placed `genes` by their `names`. Where their `build` is unknown, the chromosomes show the species."""
    for genome in [build] if build else _SPECIES:
        table, rows = gene_table(genome, descriptions=False), match_genes(names, genome)
        found = rows >= 0
        if build or (found.mean() > 0.2 and _agreement(genes[found], table.iloc[rows[found]]) > _SAME_CHROMOSOME):
            ids = np.where(found, table["ensembl"].to_numpy(object)[rows], names)
            if build and not found.all():
                ordered = genes_in_order(genome)
                rows[~found] = np.r_[ordered.index, -1][nearest(genes[~found], ordered)]
            return Identities(genome, ids, rows)
    return Identities("", np.asarray(names, object), np.full(len(names), -1))


def _agreement(first: pd.DataFrame, second: pd.DataFrame) -> float:
    return float(np.mean(first["Chromosome"].to_numpy(object) == second["Chromosome"].to_numpy(object)))


@cache
def genes_in_order(genome: str) -> pd.DataFrame:
    """A genome's genes in order of their centres, indexed by their rows in its table."""
    genes = gene_table(genome, descriptions=False)
    return genes.iloc[np.argsort(genome_keys(genes, chromosomes_of(genes)), kind="stable")]
