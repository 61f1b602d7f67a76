"""Real single cells."""

from importlib.resources import files

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse


def oligodendroglioma() -> AnnData:
    """Load 142 malignant cells from four oligodendrogliomas, and 42 normal cells.

    The data is the work of Tirosh et al. (2016). It is the example of inferCNV, as distributed by Gregor Sturm in the
    `infercnvpy` package, version 0.6.1, under the BSD 3-Clause License, and it ships with `vcgh_tl`. These tumours
    have lost chromosome arms 1p and 19q.

    Returns
    -------
    AnnData
        Cells by genes, with symbols as `var_names` in alphabetical order.

        `X`
            Sparse normalised expression, as `log2(x + 1)` rounded to 0.02.
        `obs["cell_type"]`
            The published labels: `"Microglia/Macrophage"`, `"Oligodendrocytes (non-malignant)"`, and for each tumour
            one such as `"malignant_MGH36"`.
        `obs["patient"]`
            The start of the cell's name, such as `"MGH36"` or `"93"`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.oligodendroglioma()
    >>> int(adata.obs["cell_type"].str.startswith("malignant").sum())
    142
    """
    with (files(__package__) / "data" / "oligodendroglioma.npz").open("rb") as file, np.load(file) as archive:
        data = dict(archive)
    obs = pd.DataFrame(index=data["cells"].astype(str))
    obs["cell_type"] = pd.Categorical(data["cell_type"].astype(str))
    obs["patient"] = pd.Categorical([name.partition("_")[0] for name in obs.index])
    expression = sparse.csr_matrix(data["expression"].T * data["step"])
    return AnnData(expression, obs=obs, var=pd.DataFrame(index=data["genes"].astype(str)))
