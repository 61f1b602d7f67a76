"""Write vcgh_tl/datasets/data/endometrial.npz.

Usage: python docs/scripts/build_endometrial.py cptac-0.4.1-py3-none-any.whl
"""

import sys
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile, ZipInfo

import numpy as np
import pandas as pd

OUT = Path(__file__).parents[2] / "vcgh_tl" / "datasets" / "data"
EXPRESSION_STEP = 0.02  # log2 units
DNA_STEP = 0.01  # as published
BROKEN_DNA = ["S090"]  # a fifth of its genome reads about -33


def main(wheel: Path) -> None:
    """Cut the cohort from the wheel."""
    with ZipFile(wheel) as archive:

        def read(name: str, compression: str | None = "gzip") -> pd.DataFrame:
            with archive.open(f"cptac/endometrial/data/{name}") as file:
                return pd.read_csv(file, sep="\t", index_col=0, compression=compression, encoding="latin-1")

        expression, dna = read("transcriptomics_linear.cct.gz"), read("CNA.cct.gz")
        clinical = read("clinical.txt", None).loc[expression.columns]
        terms = archive.read("cptac-0.4.1.dist-info/LICENSE.md")

    clinical = clinical[clinical["Case_excluded"] == "No"]
    # The DNA table lists neighbours together, and in that order its segments compress to almost nothing.
    expression = expression.loc[dna.index, clinical.index]
    expression = expression[expression.median(axis=1) > 0]
    dna = dna.drop(columns=BROKEN_DNA).reindex(index=expression.index, columns=clinical.index)

    steps = (expression.T / EXPRESSION_STEP).round().astype(np.int16)
    medians = steps.median().astype(np.int16)
    arrays = {
        "genes": expression.index.to_numpy("S"),
        "samples": clinical.index.to_numpy("S"),
        "tissue": clinical["Proteomics_Tumor_Normal"]
        .map({"Tumor": "tumour", "Adjacent_normal": "normal"})
        .to_numpy("S"),
        "histology": clinical["Histologic_type"].fillna("").to_numpy("S"),
        "subtype": clinical["Genomics_subtype"].fillna("").to_numpy("S"),
        "purity": clinical["Purity_Cancer"].clip(lower=0).round(2).to_numpy(np.float32),
        "expression_step": np.float32(EXPRESSION_STEP),
        "expression_medians": medians.to_numpy(),
        "expression_deviations": np.ascontiguousarray((steps - medians).T),
        "dna_step": np.float32(DNA_STEP),
        "dna": np.ascontiguousarray((dna.T / DNA_STEP).round().fillna(0), dtype=np.int16),
        "dna_known": np.ascontiguousarray(dna.T.notna()),
    }
    # np.savez_compressed offers only deflate, which leaves the file too large.
    with ZipFile(OUT / "endometrial.npz", "w") as archive:
        for name, array in arrays.items():
            entry = ZipInfo(f"{name}.npy")
            entry.compress_type = ZIP_LZMA
            with archive.open(entry, "w") as file:
                np.save(file, array)
    (OUT / "endometrial.LICENSE.md").write_bytes(terms)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
