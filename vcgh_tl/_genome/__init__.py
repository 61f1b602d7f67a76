"""Gene tables, cytobands and chromosome names. Coordinates are 0-based and half-open throughout."""

from ._annotation import read_annotation
from ._bands import arm_labels, arms, band_labels
from ._builds import evident_genome
from ._chromosomes import chromosome_kind, normalise_chromosomes
from ._coordinates import coordinate_columns, read_coordinates
from ._identifiers import GeneIndex, as_text, builtin_index, match_genes, spreadsheet_dates
from ._ranges import to_pyranges
from ._tables import GENOMES, chromosome_lengths, cytobands, gene_table, genome_name

__all__ = [
    "GENOMES",
    "GeneIndex",
    "arm_labels",
    "arms",
    "as_text",
    "band_labels",
    "builtin_index",
    "chromosome_kind",
    "chromosome_lengths",
    "coordinate_columns",
    "cytobands",
    "evident_genome",
    "gene_table",
    "genome_name",
    "match_genes",
    "normalise_chromosomes",
    "read_annotation",
    "read_coordinates",
    "spreadsheet_dates",
    "to_pyranges",
]
