"""Networks of genes."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import _state
from .._core.networks import communities
from .._options import Seed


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
        Options of :func:`mutual_information`, such as `layer`. It runs if needed.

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
    return _state.run(
        _state.RELEVANCE_NETWORKS,
        adata,
        {"split": bool(split), "resolution": resolution, "rng": rng, **options},
        key=key,
        copy=copy,
    )


@_state.computes(_state.RELEVANCE_NETWORKS)
def _compute(results: _state.Run, settings: _state.RelevanceNetworks) -> None:
    adata = results.adata
    results.ensure(
        _state.MUTUAL_INFORMATION, **({} if results.has(_state.MUTUAL_INFORMATION) else {"rng": settings.rng})
    )
    by_name = np.argsort(adata.var_names.to_numpy(object), kind="stable")
    graph = results.mi[by_name][:, by_name]
    found = communities.find_networks(graph, split=settings.split, resolution=settings.resolution, seed=settings.rng)
    members = [by_name[genes] for genes in found]
    codes, direction, scores = communities.patterns(members, results.mi_calls, results.mi_counted.to_numpy())
    n_genes, n_edges, density = communities.sizes(graph, codes[by_name], len(found))
    names = pd.Index([str(number + 1) for number in range(len(found))], dtype=object)
    results.network, results.network_direction = pd.Categorical.from_codes(codes, names), direction
    results.network_score = scores
    results.networks = pd.DataFrame({"n_genes": n_genes, "n_edges": n_edges, "density": density}, names)
