"""A real cohort with measured DNA."""

from importlib.resources import files

import numpy as np
import pandas as pd
from anndata import AnnData


def endometrial() -> AnnData:
    """Load 95 endometrial tumours and 14 adjacent normal tissues, with the tumours' measured DNA copy number.

    The data is the work of the National Cancer Institute's Clinical Proteomic Tumor Analysis Consortium (CPTAC), as
    distributed by Samuel Payne's laboratory in the `cptac` package, version 0.4.1, under the Apache License 2.0. It
    ships with `vcgh_tl`, without the cases that the study excluded and the genes that most samples do not express.
    Many of the tumours have flat genomes.

    Returns
    -------
    AnnData
        Samples by genes, with symbols as `var_names` in alphabetical order.

        `X`
            RNA-seq expression in log2 units, rounded to 0.02.
        `layers["dna"]`
            The DNA's log2 ratio. NaN where unknown, as in the normals and in tumour S090.
        `obs["tissue"]`
            `"tumour"` or `"normal"`.
        `obs["histology"]`, `obs["subtype"]`, `obs["purity"]`
            The study's histological type, genomic subtype and estimate of the share of cancer cells.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> adata.obs["tissue"].value_counts().to_dict()
    {'tumour': 95, 'normal': 14}
    """
    with (files(__package__) / "data" / "endometrial.npz").open("rb") as file, np.load(file) as archive:
        data = dict(archive)
    obs = pd.DataFrame(index=data["samples"].astype(str))
    for column in ("tissue", "histology", "subtype"):
        obs[column] = pd.Categorical([value.decode() or None for value in data[column]])
    obs["purity"] = data["purity"]

    order = np.argsort(data["genes"])
    expression = (data["expression_deviations"].T + data["expression_medians"]) * data["expression_step"]
    dna = np.where(data["dna_known"], data["dna"] * data["dna_step"], np.nan)
    return AnnData(
        expression.take(order, axis=1),
        obs=obs,
        var=pd.DataFrame(index=data["genes"][order].astype(str)),
        layers={"dna": dna.take(order, axis=1)},
    )
