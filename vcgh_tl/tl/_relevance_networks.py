"""Networks of genes."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .. import _slots
from .._core.networks import communities
from .._options import Seed, check_between, seed_of
from ._mutual_information import ensure_mutual_information


def relevance_networks(
    adata: AnnData,
    *,
    split: bool = True,
    resolution: float = 1.0,
    rng: Seed = 0,
    key: str = "vcgh",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Join the pairs of :func:`mutual_information` into networks.

    Parameters
    ----------
    adata
        Expression data.
    split
        In cohorts larger than the paper's, most genes fall into one connected component. If true, a component of more
        than 50 genes that has under half of its possible edges gives way to its Leiden communities. If false, the
        networks are the components, as in the paper.
    resolution
        Higher values give smaller communities.
    rng
        Seed for the communities, and for the permutations if those have not run.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`mutual_information`, such as `layer`. It runs if it has not, or if any is given.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the results with :func:`~vcgh_tl.get.networks`.

        `var["vcgh_network"]`, `var["vcgh_network_direction"]`
            Each gene's network (`"1"` is the largest; missing for none), and -1 if it runs against that network.
        `obsm["vcgh_network_score"]`
            Rows x networks: the mean call of the network's genes, each in its direction.
        `uns["vcgh"]["networks"]`
            The size and density of each network.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()[:, :3000].copy()
    >>> vc.tl.relevance_networks(adata, reference_key="tissue", reference_cat="normal")
    >>> adata.var["vcgh_network"].cat.categories[0]
    '1'
    """
    check_between("resolution", resolution, 0)
    seed = seed_of(rng)
    with _slots.editing(adata, key, copy) as results:
        adata = results.adata
        ensure_mutual_information(results, options if results.has("mutual_information") else {"rng": seed, **options})
        by_name = np.argsort(adata.var_names.to_numpy(object), kind="stable")
        graph, calls = sparse.csr_array(results["mi"])[by_name][:, by_name], np.asarray(results["mi_calls"])
        found = communities.find_networks(graph, split=split, resolution=resolution, seed=seed)

        counted = results["mi_counted"].to_numpy()
        codes, direction = np.full(adata.n_vars, -1), np.zeros(adata.n_vars, np.int8)
        scores = np.zeros((adata.n_obs, len(found)), np.float32)
        for number, members in enumerate(found):
            genes = by_name[members]
            codes[genes], direction[genes] = number, communities.directions(calls[:, genes][counted])
            scores[:, number] = (calls[:, genes] * direction[genes]).mean(axis=1)
        n_genes, labels = np.array([len(members) for members in found], int), codes[by_name]
        owner = np.repeat(labels, np.diff(graph.indptr))
        n_edges = np.bincount(owner[(owner == labels[graph.indices]) & (owner >= 0)], minlength=len(found)) // 2
        names = pd.Index([str(number + 1) for number in range(len(found))], dtype=object)
        results.store(
            "relevance_networks",
            {"split": bool(split), "resolution": resolution, "rng": seed},
            network=pd.Categorical.from_codes(codes, names),
            network_direction=direction,
            network_score=scores,
            networks=pd.DataFrame(
                {"n_genes": n_genes, "n_edges": n_edges, "density": 2 * n_edges / (n_genes * (n_genes - 1))}, names
            ),
        )
    return adata if copy else None
