"""Places for the genes of a network."""

import numpy as np
from scipy import sparse

from .._core.kernels import Array
from .._core.networks.communities import seeded_igraph

_MOST_EXACT = 300  # genes; Kamada and Kawai's layout is the more even, but needs all distances


def graph_layout(edges: sparse.coo_array, seed: int) -> Array:
    """Genes x 2, within -1 to 1, and wider than high."""
    import igraph

    n = edges.shape[0]
    graph = igraph.Graph(n, np.stack(edges.coords, axis=1).tolist())
    start = (np.random.default_rng(seed).uniform(-0.5, 0.5, (n, 2)) * np.sqrt(n)).tolist()
    with seeded_igraph(seed):
        layout = graph.layout_fruchterman_reingold(seed=start, niter=300, grid=n > 2000)
        if 2 < n <= _MOST_EXACT:
            layout = graph.layout_kamada_kawai(seed=layout.coords)
    points = np.array(layout.coords)
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return points / (np.abs(points).max() or 1)
