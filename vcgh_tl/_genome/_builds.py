"""Telling the genome build from coordinates alone."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._bands import as_positions, chromosome_codes, on_one_axis
from ._chromosomes import chromosome_kind, normalise_chromosomes
from ._tables import GENOMES, chromosome_lengths, gene_table


def _gene_evidence(genome: str, codes: NDArray, start: NDArray, end: NDArray) -> tuple[float, float]:
    """The shares of intervals that have an end in common with a gene, and that are centred in a coding gene."""
    genes = gene_table(genome, descriptions=False)
    gene_starts, gene_ends = (on_one_axis(genes["Chromosome"].cat.codes, genes[key]) for key in ("Start", "End"))
    # Starts may be 0-based or 1-based.
    shared = np.isin(on_one_axis(codes, start), np.r_[gene_starts, gene_starts + 1])
    shared |= np.isin(on_one_axis(codes, end), gene_ends)

    coding = genes["protein_coding"].to_numpy()
    centres = on_one_axis(codes, (start + end) // 2)
    before = np.searchsorted(gene_starts[coding], centres, side="right") - 1
    inside = (before >= 0) & (centres < np.maximum.accumulate(gene_ends[coding])[before])
    return float(shared.mean()), float(inside.mean())


def _reaches_telomeres(lengths: NDArray, codes: NDArray, end: NDArray) -> bool:
    """Whether the intervals stop just short of the ends of most chromosomes, and pass none."""
    last = pd.Series(end).groupby(codes).max()
    margin = lengths[last.index] - last.to_numpy()
    return len(margin) >= 15 and margin.min() >= 0 and np.median(margin) < 1_000_000


def evident_genome(chromosome: ArrayLike, start: ArrayLike, end: ArrayLike) -> str:
    """The built-in genome that genes, probes or segments evidently lie on, or "".

    Fitting inside a genome's chromosomes is no evidence, since any smaller genome does too. Genes show their build by
    their exact ends, probes by lying in genes, and segments by where they stop on each chromosome.
    """
    names, starts, ends = normalise_chromosomes(chromosome), as_positions(start), as_positions(end)
    nuclear = np.array([*(chromosome_kind(name) != "other" for name in names.categories), False])
    keep = nuclear[names.codes] & (starts >= 0) & (ends >= 0)
    names, starts, ends = names[keep], starts[keep], ends[keep]
    n = len(names)
    if n < 3:
        return ""

    shared, inside, reaching = {}, {}, []
    for genome in GENOMES:
        codes, lengths = chromosome_codes(genome, names), chromosome_lengths(genome).to_numpy()
        known = codes >= 0
        if np.mean(known & (ends <= lengths[codes])) >= 0.98:
            shared[genome], inside[genome] = _gene_evidence(genome, codes[known], starts[known], ends[known])
        if known.all() and _reaches_telomeres(lengths, codes, ends):
            reaching.append(genome)

    for genome in shared:
        rivals = [other for other in shared if other != genome]
        if shared[genome] >= max(0.1, 3 / n) and all(shared[genome] > 2 * shared[other] for other in rivals):
            return genome
    for genome in inside:
        # Coding genes cover under half of a genome, and about 60% of its gene-rich parts.
        rivals = [other for other in inside if other != genome]
        if n >= 100 and inside[genome] >= 0.85 and all(inside[genome] > inside[other] + 0.15 for other in rivals):
            return genome
    return reaching[0] if len(reaching) == 1 else ""
