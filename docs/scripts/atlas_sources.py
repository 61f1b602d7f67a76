"""The expression that the atlas is trained on, read from the unpacked packages that docs/data.md lists."""

import gzip
import io
import pickle
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import rdata

from vcgh_tl import _genome

BROKEN_DNA = ["S090"]  # a fifth of its genome reads about -33


class Study(NamedTuple):
    """Linear values and the DNA's log2 ratios, as rows of the gene table x samples. `share` is its weight.

    Where the samples are of single people, `diploid` picks the healthy ones.
    """

    name: str
    values: pd.DataFrame
    share: float
    dna: pd.DataFrame | None = None
    diploid: np.ndarray | slice | None = None


def by_gene(table: pd.DataFrame) -> pd.DataFrame:
    """Indexed by the rows of GRCh38's table. Of a gene's probes, the brightest counts."""
    rows = _genome.match_genes(table.index, "GRCh38")
    return table[rows >= 0].groupby(rows[rows >= 0]).max()


def find(sources: Path, name: str) -> Path:
    """The one file of that name."""
    (path,) = sources.rglob(name)
    return path


def read_r(sources: Path, name: str) -> Any:
    """The one object in a file of R's."""
    with warnings.catch_warnings(action="ignore"):  # Bioconductor's classes are read as plain records
        (content,) = rdata.read_rda(find(sources, name)).values()
    return content


def labelled(matrix: Any) -> pd.DataFrame:
    """A matrix of R's as a table."""
    return pd.DataFrame(matrix.values, *(matrix[axis].values.astype(str) for axis in matrix.dims))


def soft_tables(path: Path) -> dict[str, pd.DataFrame]:
    """The table of each platform and sample in a family SOFT file, by title."""
    tables = {}
    for entry in gzip.decompress(path.read_bytes()).decode("latin-1").replace("\r", "").split("\n^"):
        head, found, body = entry.partition("_table_begin\n")
        if found:
            title = head.partition("_title = ")[2].partition("\n")[0]
            text = io.StringIO(body.partition("\n!")[0])
            tables[head.split()[2] if head.startswith("PLATFORM") else title] = pd.read_csv(
                text, sep="\t", index_col=0, dtype=str, quoting=3
            )
    return tables


def studies(sources: Path) -> list[Study]:
    """Tissues, cell types and tumours count alike. The small studies only add what their platforms do."""
    # The FPKM_ columns beside these are TCGA's, which must stay unseen.
    tissues = pd.read_csv(find(sources, "pan-cancer-expression.csv"), index_col=0).filter(like="nTPM_").dropna()
    types = pd.read_csv(find(sources, "hpa-cell-type-expression.csv"), index_col=0)
    types = types.filter(regex="^(?!Symbol|Oocytes|.*[Ss]perm)")  # germ cells are not all diploid
    expression, dna = (
        pd.read_csv(find(sources, f"{name}.cct.gz"), sep="\t", index_col=0).drop(columns=BROKEN_DNA)
        for name in ("transcriptomics_linear", "CNA")
    )
    clinical = pd.read_csv(find(sources, "endometrial/data/clinical.txt"), sep="\t", index_col=0, encoding="latin-1")
    is_normal = clinical.loc[expression.columns, "Proteomics_Tumor_Normal"] == "Adjacent_normal"

    tables = soft_tables(find(sources, "GSE781_family.soft.gz"))
    entrez = tables["GPL96"]["ENTREZ_GENE_ID"].dropna()
    entrez = entrez[entrez.str.fullmatch(r"\d+") & ~entrez.index.str.startswith("AFFX")]
    # Samples whose names start with N are normal kidney.
    kidney = {
        name: table["VALUE"].astype(float) for name, table in tables.items() if name[0] == "N" and "U133A" in name
    }
    bladder = read_r(sources, "bladderdata.rda")
    normal = labelled(bladder.assayData["exprs"]).loc[:, np.asarray(bladder.phenoData.data["cancer"] != "Cancer")]
    return [
        Study("tissues", by_gene(tissues), 1),
        Study("cell types", by_gene(types), 1),
        Study("endometrium", by_gene(2**expression - 1), 1, by_gene(dna), is_normal.to_numpy()),
        Study(
            "lymphoblasts",
            by_gene(labelled(read_r(sources, "humanGender.rda").assays.data.listData[0])),
            0.25,
            None,
            slice(None),
        ),
        Study("bladder arrays", by_gene(2 ** normal.reindex(entrez.index).set_axis(entrez)), 0.25),
        Study("kidney arrays", by_gene(pd.DataFrame(kidney).reindex(entrez.index).set_axis(entrez)), 0.15),
    ]


def exons(sources: Path) -> pd.DataFrame:
    """The length and GC content of each gene's exons."""
    table = pd.DataFrame(pickle.loads(find(sources, "count2tpm_data.pkl").read_bytes())["anno_grch38"])
    return by_gene(table.set_index("id")[["eff_length", "gc"]])


def mouse_orthologues(sources: Path) -> pd.Series:
    """The Ensembl ID in mouse, by that in human, for the genes that pair off one to one."""
    table = pd.read_csv(find(sources, "biomart/human_to_mouse.csv"), index_col=0)
    pairs = table.loc[table["Mouse homology type"] == "ortholog_one2one", "Mouse gene stable ID"]
    return pairs[~pairs.index.duplicated()].drop_duplicates()
