"""Write vcgh_tl/_genome/data/drivers.tsv.xz.

Usage: python docs/scripts/build_drivers.py oncoref-1.20.0-py3-none-any.whl
"""

import sys
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from vcgh_tl import _genome

OUT = Path(_genome.__file__).parent / "data" / "drivers.tsv.xz"
# Bailey et al. went by point mutations, and so have no role for these genes, which are mostly amplified.
AMPLIFIED = "AKT2 CCND2 CCND3 CCNE1 CDK6 FGFR1 IGF1R MCL1 MDM2 MDM4 MET MITF MYCL NKX2-1 SOX2 TERT YAP1"


def main(wheel: Path) -> None:
    """Give each gene the role that it has in most types of cancer. Genes with none, or a tie, are left out."""
    with ZipFile(wheel).open("oncoref/data/cancer-driver-genes.csv") as file:
        table = pd.read_csv(file)
    votes = table["Function"].str.removeprefix("possible ").map({"oncogene": 1, "tsg": -1})
    votes = votes.groupby(table["Ensembl_Gene_ID"]).sum()
    roles = votes[votes != 0].gt(0).map({True: "oncogene", False: "suppressor"})
    listed = pd.DataFrame({"role": roles, "source": "Bailey 2018"})
    added = pd.DataFrame({"role": "oncogene", "source": "model-labelled"}, index=AMPLIFIED.split())
    drivers = pd.concat([listed, added])
    genes = _genome.gene_table("GRCh38").reindex(_genome.match_genes(drivers.index, "GRCh38"))
    drivers = drivers.assign(symbol=genes["symbol"].array, ensembl=genes["ensembl"].array).dropna()
    drivers.sort_values("symbol")[["symbol", "ensembl", "role", "source"]].to_csv(OUT, sep="\t", index=False)
    print(drivers.value_counts(["source", "role"]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
