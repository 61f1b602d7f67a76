"""What a gene's surroundings predict about its expression, whatever its copy number."""

from functools import cache

import numpy as np
import pandas as pd

from .._core.kernels import Array
from .._core.layout import moving_sum
from ._order import GeneOrder, chromosomes_of, genome_keys, nearest
from ._tables import gene_table

_ISOCHORE = 31  # genes
# Genes of many names that immune cells and interferon switch on together.
_MHC = {
    "GRCh38": ("chr6", 29_700_000, 33_150_000),
    "GRCh37": ("chr6", 29_670_000, 33_120_000),
    "GRCm38": ("chr17", 33_980_000, 37_300_000),
}
_FAMILY_REACH = 12  # genes
_FAMILY_CORRELATION = 0.4


def bias_covariates(order: GeneOrder, genome: str) -> Array:
    """Covariates x genes: gene density, and GC content where the genome's table has it."""
    chromosomes = chromosomes_of(order.table)
    keys = genome_keys(order.table, chromosomes)
    covariates = [np.log(np.searchsorted(keys, keys + r) - np.searchsorted(keys, keys - r)) for r in (2e5, 1e6)]
    if genome:
        known = gene_table(genome, descriptions=False)
        places, values = genome_keys(known, chromosomes), known["gc"].to_numpy(float)
        usable = np.flatnonzero(np.isfinite(places + values))
        if len(usable):
            usable = usable[np.argsort(places[usable], kind="stable")]
            gc, edges = np.interp(keys, places[usable], values[usable]), order.layout.chromosome_edges
            regional = moving_sum(gc, edges, _ISOCHORE) / moving_sum(np.ones_like(gc), edges, _ISOCHORE)
            covariates += [gc, (gc - gc.mean()) ** 2, regional]
    return np.stack(covariates)


def independence(order: GeneOrder, genome: str) -> Array:
    """The share of a vote that each gene has. Members of a tandem family (HLA, IGHV, HOX, KRT) move together."""
    family = families(order.table, genome)
    relatives = np.zeros(len(family))
    for lag in range(1, _FAMILY_REACH + 1):
        same = (family[lag:] == family[:-lag]) & (family[lag:] >= 0)
        relatives[lag:] += same
        relatives[:-lag] += same
    return (1 / (1 + _FAMILY_CORRELATION * relatives)).astype(np.float32)


def families(places: pd.DataFrame, genome: str) -> Array:
    """A number for the stem of the symbol of the gene at each place, or -1."""
    if not genome:
        return np.full(len(places), -1)
    known = _stems(genome)
    return np.r_[known["family"].to_numpy(), -1][nearest(places, known)]


def symbols(genes: pd.DataFrame, genome: str) -> Array:
    """The current symbol of the gene that has each position. Failing that, its own name."""
    own = genes.index.to_numpy(object)
    if not genome:
        return own
    known = _stems(genome)
    found = known.iloc[nearest(genes, known)]
    same = (found["End"].to_numpy() == genes["End"].to_numpy()) & found["symbol"].notna().to_numpy()
    return np.where(same, found["symbol"].to_numpy(object), own)


@cache
def _stems(genome: str) -> pd.DataFrame:
    """A genome's genes in order of their centres, with a number for the stem of their symbol, or -1."""
    genes = gene_table(genome, descriptions=False)
    genes = genes.iloc[np.argsort(genome_keys(genes, chromosomes_of(genes)), kind="stable")]
    codes, stems = pd.factorize(genes["symbol"].to_numpy(object, na_value="").astype("U3"))
    stems = pd.Series(stems, dtype=object).str.upper().str.replace(r"^H([1-4]\W|[34]C|2[AB])", "HIS", regex=True)
    # Clones and uncharacterised genes are named for where they are, not for what they do.
    named = stems.str.fullmatch(r"[A-Z]{2}.") & ~stems.str.match(r"LIN|LOC|(AC|AL|AP|RP|GM)\d")
    family = pd.factorize(stems.where(named))[0][codes]
    chromosome, start, end = _MHC[genome]
    family[(genes["Chromosome"] == chromosome) & genes["Start"].between(start, end)] = len(stems)
    return genes[["Chromosome", "Start", "End", "symbol"]].assign(family=family)
