"""What a scan reads: the ratios and calls of each group of rows, gene by gene in genome order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import _blocks, _genome, _rows, _slots
from .._core.kernels import Array
from .._core.model.gene_model import GeneModel
from .._core.segment import ternary
from ..get._groups import group_rows
from ..pp._log_ratio import scanned_columns, stored_options
from ._ternarize import gene_limit_rule, make_calls


@dataclass(frozen=True)
class ScanInput:
    """`ratios` and `calls` are groups x `var`. `reference_calls` gives each reference's calls against the others."""

    order: _genome.GeneOrder
    genes: GeneModel
    groups: pd.Categorical
    is_reference: Array
    ratios: Array
    calls: Array
    reference_calls: Callable[[], Array] | None
    inflation: float = 1.0  # see `Correction`

    def read(self, groups: slice | Array) -> tuple[Array, Array]:
        """The ratios and calls of some groups. Missing calls are NaN, and only the sign of the others counts."""
        ratios = self.order.pool(self.ratios[groups])
        calls = self.order.pool(self.calls[groups])
        calls += ratios * np.float32(0)
        return ratios, calls


def from_stored_calls(results: _slots.Results) -> ScanInput:
    """The results of `log_ratio` and `ternarize`."""
    adata, settings, is_reference = results.adata, results.settings("ternarize"), results["reference"].to_numpy()
    if not (scanned := results["weight"].notna().to_numpy()).any():
        raise ValueError("None of the genes that `pp.log_ratio` chose is left. Run it again.")
    order = _genome.GeneOrder.of(adata.var, scanned)
    genes = GeneModel(*order.pool(np.stack([results[name].to_numpy() for name in ("noise", "response", "weight")])))
    inflation = results.settings("log_ratio")["inflation_used"]
    if "X" in results:
        groups = pd.Categorical(results["pool"]).remove_unused_categories()
        pooled = np.asarray(results["pool_ratio"]).T[pd.Index(results["pools"]).get_indexer(groups.categories)]
        calls = ternary.beyond(pooled, gene_limit_rule(results, settings)(pooled))
        return ScanInput(order, genes, groups, is_reference, pooled, calls, None, inflation)
    groups = _rows.group_labels(adata, settings.get("groupby"), is_reference)
    ratios, calls = np.asarray(results["ratio"]), np.asarray(results["ternary"])

    def reference_calls() -> Array:
        references = ratios[is_reference & results["callable"].to_numpy()]
        if (n := len(references)) < 2:
            return references[:0]
        with np.errstate(invalid="ignore", divide="ignore"):
            known = np.isfinite(references).sum(axis=0, dtype=np.float32)
            apart = references - (np.nansum(references, axis=0) - references) / (known - 1)
        apart[~np.isfinite(apart)] = np.nan
        # The tests leave each reference out by themselves.
        compared = references if settings["method"] in ("t_test", "sam") else apart
        return order.pool(make_calls(results, settings, compared, np.arange(n), np.ones(n, bool)) + 0 * apart)

    return ScanInput(
        order,
        genes,
        groups,
        is_reference,
        _rows.by_group(ratios, groups),
        _rows.by_group(calls, groups),
        reference_calls,
        inflation,
    )


def from_own_calls(results: _slots.Results, layer: str, groupby: str | None, options: Mapping[str, Any]) -> ScanInput:
    """The user's calls. With no ratios to go by, they stand in for them."""
    if unused := sorted(set(options) - {"reference_key", "reference_cat", "chromosomes", "rng"}):
        raise ValueError(
            f"calls= are used as given, so {', '.join(unused)} would have no effect. Leave that out, "
            "or scan the expression with calls=None."
        )
    adata, options = results.adata, stored_options(results, options)
    _rows.check_groupby(results, groupby)
    calls = own_calls(results, layer)
    is_reference = _rows.reference_mask(adata, options.get("reference_key"), options.get("reference_cat"))
    chosen = scanned_columns(adata, options.get("chromosomes", "autosomes"))
    order, groups = _genome.GeneOrder.of(adata.var, chosen), _rows.group_labels(adata, groupby, is_reference)
    pooled = np.sign(_rows.by_group(calls, groups))
    variance = max(np.count_nonzero(np.abs(pooled) == 1) / max(np.isfinite(pooled).sum(), 1), 0.16)
    ones = np.ones(len(order.table), np.float32)
    genes = GeneModel(ones * np.float32(np.sqrt(variance)), ones, ones / np.float32(variance))
    return ScanInput(order, genes, groups, is_reference, pooled, pooled, lambda: order.pool(calls[is_reference]))


def own_calls(results: _slots.Results, layer: str) -> Array:
    """A layer of -1, 0, +1 and NaN."""
    matrix = _blocks.matrix_of(results.adata, layer)
    _blocks.check_size(matrix.shape, "A layer of calls", "Pool the rows first.")
    calls = _blocks.as_dense(_blocks.take_rows(matrix, np.arange(matrix.shape[0])))
    if (wrong := (np.abs(calls) != 1) & (calls != 0) & ~np.isnan(calls)).any():
        raise ValueError(f"Layer {layer!r} must hold only -1, 0, +1 and NaN, but has {calls[wrong][0]:g}.")
    return calls


def _scanned(results: _slots.Results) -> tuple[ScanInput, Array]:
    """The scan's input as the object now holds it, and where the stored genes are in it (-1 if they are gone)."""
    if "log2" not in results:
        results.settings("lod_scan")
        raise ValueError("This needs log2 ratios, but the scan ran on your own calls=. Run `tl.lod_scan` without them.")
    source, stored = from_stored_calls(results), results["genes"]
    places = _genome.nearest(stored, source.order.table)
    same = (source.order.table[["Start", "End"]].to_numpy()[places] == stored[["Start", "End"]].to_numpy()).all(axis=1)
    return source, np.where(same, places, -1)


def scanned_ratios(results: _slots.Results, groups: Array) -> Array:
    """The ratios of stored `groups` x the stored genes. NaN for genes that the object has lost since."""
    source, places = _scanned(results)
    own = np.zeros(len(results["groups"]), int)
    own[group_rows(results)] = source.groups.codes
    ratios = source.order.pool(source.ratios[own[groups]]).take(places, axis=1)
    ratios[:, places < 0] = np.nan
    return ratios


def scanned_model(results: _slots.Results) -> GeneModel:
    """The model of the stored genes."""
    source, places = _scanned(results)
    return GeneModel(source.genes.noise[places], source.genes.response[places], source.genes.weight[places])
