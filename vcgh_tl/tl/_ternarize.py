"""Ternary calls."""

from collections.abc import Callable
from typing import Any

import numpy as np
from anndata import AnnData

from .. import _blocks, _genome, _rows, _state
from .._core.kernels import Array, in_threads, row_blocks
from .._core.segment import ternary
from .._options import STORED, Seed, Stored, given
from .._tracks import cell_precision

_TESTS = ("t_test", "sam")


def ternarize(
    adata: AnnData,
    *,
    method: str = "noise",
    threshold: float | None = None,
    groupby: str | Stored | None = STORED,
    rng: Seed = 0,
    key: str = "vcgh",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Mark each gene of each row induced (+1), repressed (-1) or unchanged (0).

    Parameters
    ----------
    adata
        Expression data.
    method
        How to decide, with the meaning and default of `threshold`:

        `"noise"`
            The ratio reaches `threshold` (1) times the noise of that gene in that row.
        `"fold_change"`
            The change reaches `threshold`-fold (2), as in both papers.
        `"t_test"`
            Student's test against the reference rows, at a two-sided p-value of `threshold` (0.05).
        `"sam"`
            SAM against the reference rows, at a false discovery rate of `threshold` (0.05).
        `"ratio_interval"`
            The ratio lies outside the row's own interval at confidence `threshold` (0.99), after Chen et al. (1997).
    threshold
        See `method`.
    groupby
        A column of `obs` whose groups, such as replicates, are pooled. Members share their group's calls. By default
        cells keep the `groupby` of :func:`~vcgh_tl.pp.log_ratio`.
    rng
        Seed for SAM's permutations.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        Options of :func:`~vcgh_tl.pp.log_ratio`, such as `layer`. It runs if needed.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`.

        `layers["vcgh_ternary"]`
            The calls, as int8. A call is missing where its ratio is NaN: it is stored as 0, and scans leave it out.
        `obsm["vcgh_ternary"]`
            For cells, instead: each cell's own calls, by locus.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.tl.ternarize(adata, method="fold_change", threshold=1.5)
    >>> adata.layers["vcgh_ternary"].dtype
    dtype('int8')
    """
    named = {"method": method, "threshold": threshold, "rng": rng, **given(groupby=groupby), **options}
    return _state.run(_state.TERNARIZE, adata, named, key=key, copy=copy)


@_state.computes(_state.TERNARIZE)
def _compute(results: _state.Run, settings: _state.Ternarize) -> None:
    results.check_groupby(settings.groupby)
    results.ensure(_state.LOG_RATIO)
    if results.holds(_state.Results.cell_ratio):
        results.cell_ternary = _cell_calls(results, settings)
    else:
        is_reference = results.reference.to_numpy()
        groups = _rows.group_labels(results.adata, settings.groupby, is_reference).codes
        results.ternary = make_calls(results, settings, results.ratio, groups, is_reference)


def _cell_calls(results: _state.Results, settings: _state.Ternarize) -> Array:
    if settings.method in _TESTS:
        raise ValueError(
            f"method={settings.method!r} compares samples of tissue. For cells use 'noise' or 'fold_change'."
        )
    values, noise = results.cell_ratio, cell_precision(results) ** -0.5
    calls, limits = np.empty(values.shape, np.int8), _limit_rule(settings, noise, np.arange(len(noise)))

    def call(cells: slice) -> None:
        calls[cells] = ternary.beyond(values[cells], limits(values[cells]))

    in_threads(call, row_blocks(len(values), _blocks.SPARSE_BLOCK))
    return calls


def make_calls(
    results: _state.Results, settings: _state.Ternarize, ratios: Array, groups: Array, is_reference: Array
) -> Array:
    """The calls of each row of `ratios`. `groups` numbers the groups from 0, in order of first appearance."""
    n_groups = int(groups.max()) + 1
    calls = np.empty((n_groups, ratios.shape[1]), np.int8)
    if settings.method in _TESTS:
        _test_groups(settings, ratios, groups, is_reference & has_values(ratios), calls)
    else:
        pooled = ratios if n_groups == len(ratios) else _rows.group_means(ratios, groups, n_groups)
        limits = gene_limit_rule(results, settings)

        def call(rows: slice) -> None:
            calls[rows] = ternary.beyond(pooled[rows], limits(pooled[rows]))

        in_threads(call, row_blocks(n_groups))
    return calls if n_groups == len(ratios) else calls[groups] * np.isfinite(ratios)


def has_values(ratios: Array) -> Array:
    """Which rows have any ratio."""
    return ~np.isnan(np.fmax.reduce(ratios, axis=1))


def gene_limit_rule(results: _state.Results, settings: _state.Ternarize) -> Callable[[Array], Any]:
    """`_limit_rule` for the columns of `var`."""
    neighbours = np.zeros(0, int)
    if settings.method == "noise":
        order = _genome.GeneOrder.of(results.adata.var, results.weight.notna().to_numpy())
        neighbours = order.columns[order.edges[:-1]]
    if len(neighbours) > 8000:  # pairs from all over the genome are enough
        neighbours = neighbours[: len(neighbours) // 8 * 8].reshape(-1, 8)[:, :2].ravel()
    return _limit_rule(settings, results.noise.to_numpy(np.float32), neighbours)


def _limit_rule(settings: _state.Ternarize, noise: Array, neighbours: Array) -> Callable[[Array], Any]:
    """A function from rows of ratios to the size that each must reach to be called."""
    threshold = settings.threshold
    if settings.method == "fold_change":
        return lambda _: np.float32(np.log2(threshold) - 1e-6)  # so that rounding cannot undo an exact two-fold
    if settings.method == "ratio_interval":
        return lambda ratios: ternary.ratio_interval_limits(ratios, threshold)

    def limits(ratios: Array) -> Array:
        scale = ternary.row_noise(ratios.take(neighbours, axis=1), noise[neighbours])
        return (threshold * scale[:, None]).astype(np.float32) * noise

    return limits


def _test_groups(settings: _state.Ternarize, ratios: Array, groups: Array, is_reference: Array, calls: Array) -> None:
    method, threshold = settings.method, settings.threshold
    tested = np.bincount(groups[~is_reference])
    if not is_reference.any() or is_reference.sum() + tested[tested > 0].min(initial=2) < 3:
        raise ValueError(
            f"method={method!r} needs replicates: two or more reference rows (reference_key=), or one and groups "
            f"(groupby=). There are {is_reference.sum()} reference rows. method='noise' needs none."
        )

    def in_fixed_order(rows: Array) -> Array:  # so that permutations do not depend on the order of the rows
        values = ratios[rows]
        return values[np.argsort(np.nansum(np.abs(values), axis=1, dtype=float))]

    def call(group: int) -> None:
        members, references = in_fixed_order(groups == group), in_fixed_order(is_reference & (groups != group))
        if not len(references):
            calls[group] = 0
        elif method == "t_test":
            calls[group] = ternary.t_test(members, references, threshold)
        else:
            calls[group] = ternary.sam(members, references, threshold, np.random.default_rng(settings.rng))

    in_threads(call, range(len(calls)))
