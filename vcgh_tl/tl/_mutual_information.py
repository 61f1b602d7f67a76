"""Mutual information between genes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from .. import _rows, _slots
from .._core.kernels import Array
from .._core.networks import relevance
from .._core.networks.mutual_information import MOST_SAMPLES, N_BINS, TIE, Edges, entropies, tiles
from .._logging import logger, progress
from .._options import Seed, as_list, check_between, check_count, seed_of
from ..pp._log_ratio import stored_options
from ._earlier import rerun
from ._mi_calls import RATIO_OPTIONS, sample_calls, worth_testing


def mutual_information(
    adata: AnnData,
    *,
    calls: str | None = None,
    threshold: float | None = None,
    fdr: float | None = None,
    n_permutations: int = 10,
    fold_change: float = 2.0,
    groupby: str | None = None,
    rng: Seed = 0,
    key: str = "vcgh",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Find the pairs of genes whose ternary calls share more information than chance gives (Klus et al. 2001).

    The calls are made from uncorrected ratios: correction removes co-regulation, so that what is left would be copy
    number by construction. References are left out, and missing calls are left out pair by pair.

    Parameters
    ----------
    adata
        Expression data.
    calls
        A layer of your own calls (-1, 0, +1 or NaN), used as they are.
    threshold
        Keep the pairs above this, from 0 to 1. By default the highest value among the permuted calls, the paper's TMI.
        If more than 10 million pairs pass that default, it is raised to keep about so many of the strongest.
    fdr
        Keep pairs at this false discovery rate instead. A pair is compared with permuted pairs of like entropies.
    n_permutations
        How often each gene's calls are permuted across samples. May be 0 if `threshold` is given.
    fold_change
        The change that makes a call.
    groupby
        A column of `obs` whose groups are pooled, and count as one sample each.
    rng
        Seed for the permutations.
    key
        The name of this analysis in every slot.
    copy
        Return a changed copy and leave `adata` as it is.
    **options
        `layer`, `scale`, `mode`, `reference_key`, `reference_cat`, `reference` and `floor`, as for
        :func:`~vcgh_tl.pp.log_ratio`. By default, what that last ran with. Its results are not changed.

    Returns
    -------
    AnnData or None
        The copy if `copy=True`. Read the pairs with :func:`~vcgh_tl.get.edges`.

        `varp["vcgh_mi"]`, `varp["vcgh_mi_sign"]`
            Sparse and symmetric: the base-3 mutual information of the kept pairs, and -1 where their calls are opposed.
        `layers["vcgh_mi_calls"]`
            The calls, with 0 where missing.
        `var["vcgh_mi_entropy"]`, `obs["vcgh_mi_counted"]`
            Each gene's entropy (NaN if it was left out), and whether the row counted.
        `uns["vcgh"]["mi_histogram"]`
            The number of pairs by value: observed, and the mean over permutations.

    Raises
    ------
    MemoryError
        If `threshold` or `fdr` would keep more than 10 million pairs.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()[:, :3000].copy()
    >>> vc.tl.mutual_information(adata, reference_key="tissue", reference_cat="normal")
    >>> adata.varp["vcgh_mi"].shape
    (3000, 3000)
    """
    if unknown := sorted(set(options) - set(RATIO_OPTIONS)):
        raise TypeError(f"mutual_information() got unexpected arguments {unknown}.")
    if threshold is not None and fdr is not None:
        raise ValueError("Give threshold= or fdr=, not both.")
    check_between("threshold", 0 if threshold is None else threshold, 0, 1, closed=True)
    check_between("fdr", 1 if fdr is None else fdr, 0, 1)
    check_between("fold_change", fold_change, 1)
    check_count("n_permutations", n_permutations, 1 if threshold is None else 0)
    with _slots.editing(adata, key, copy) as results:
        adata = results.adata
        settings = {name: value for name, value in stored_options(results, options).items() if name in RATIO_OPTIONS}
        reference = settings.pop("reference", None)
        if settings.get("reference_cat") is not None:
            settings["reference_cat"] = as_list(settings["reference_cat"])
        settings |= {"calls": calls, "threshold": threshold, "fdr": fdr, "n_permutations": n_permutations}
        settings |= {"fold_change": fold_change, "groupby": groupby, "rng": seed_of(rng)}
        layer, counted = sample_calls(results, settings, reference)
        if not 2 <= counted.sum() <= MOST_SAMPLES:
            raise ValueError(
                f"This needs 2 to {MOST_SAMPLES:,} samples that are not references, not {counted.sum():,}."
            )

        # In order of their names, so that the permutations do not depend on the order of rows or genes.
        rows = np.flatnonzero(counted)[np.argsort(adata.obs_names[counted].to_numpy(object), kind="stable")]
        by_gene = np.ascontiguousarray(layer[rows].T)
        entropy = entropies(by_gene)
        if calls is None:
            entropy[~worth_testing(results, by_gene, entropy)] = np.nan
        genes = np.flatnonzero(entropy > 0)
        genes = genes[
            np.lexsort((np.argsort(np.argsort(adata.var_names.to_numpy(object)[genes], kind="stable")), entropy[genes]))
        ]
        edges, histogram, used = _find_edges(by_gene[genes], entropy[genes], settings)
        logger.info(f"Kept {len(edges.mi):,} pairs of {len(genes):,} genes, above {used['threshold_used']:.3g}.")
        mi, sign = _matrices(edges, genes, adata.n_vars)
        layer[layer == relevance.MISSING] = 0
        used |= {"rows_used": _rows.fingerprint(adata.obs_names[counted]), "outside_used": reference is not None}
        stored = {"mi_calls": layer, "mi_entropy": entropy, "mi_counted": counted, "mi_histogram": histogram}
        results.store("mutual_information", settings | used, mi=mi, mi_sign=sign, **stored)
    return adata if copy else None


def _find_edges(
    calls: Array, entropy: Array, settings: Mapping[str, Any]
) -> tuple[Edges, pd.DataFrame, dict[str, Any]]:
    threshold, fdr, n_permutations = settings["threshold"], settings["fdr"], settings["n_permutations"]
    if len(calls) < 2:  # two genes that never change stand in, and share nothing
        calls, entropy = np.zeros((2, calls.shape[1]), np.int8), np.zeros(2)
    parts = tiles(np.array([0, len(calls)]) if fdr is None else relevance.entropy_classes(entropy))
    n_pairs = len(calls) * (len(calls) - 1) // 2
    if threshold is not None and (expected := relevance.expected_edges(calls, threshold)) > relevance.MOST_EDGES:
        raise relevance.too_many(expected)

    rng, tmi = np.random.default_rng(settings["rng"]), 0.0
    permuted = np.zeros((max(tile.stratum for tile in parts) + 1, N_BINS), np.int64)
    with progress("Pairs of genes", n_pairs * (n_permutations + 1 + (fdr is not None))) as bar:
        for _ in range(n_permutations):
            null = relevance.all_pairs(rng.permuted(calls, axis=1), parts, 1.0, bar.update)
            permuted, tmi = permuted + null.histograms, max(tmi, null.highest)
        if fdr is not None:
            histograms = relevance.all_pairs(calls, parts, 1.0, bar.update).histograms
            threshold = relevance.fdr_thresholds(histograms, permuted, fdr)
        elif threshold is None:
            threshold = max(tmi, relevance.lowest_threshold(calls))
            if threshold > tmi + TIE:
                logger.warning(f"Too many pairs pass the TMI of {tmi:.3g}. Keeping those above {threshold:.3g}.")
        observed = relevance.all_pairs(calls, parts, threshold, bar.update)
    counts = {
        "observed": observed.histograms.sum(axis=0),
        "permuted": permuted.sum(axis=0) / (n_permutations or np.nan),
    }
    histogram = pd.DataFrame({"mi": np.arange(N_BINS) / (N_BINS - 1), **counts})
    used = {"threshold_used": float(np.min(threshold)), "tmi_used": tmi if n_permutations else None}
    return (
        observed.edges,
        histogram[(histogram["observed"] > 0) | (histogram["permuted"] > 0)].reset_index(drop=True),
        used,
    )


def _matrices(edges: Edges, genes: Array, n_vars: int) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    genes = genes.astype(np.int32)
    half = sparse.csr_matrix((edges.mi * edges.sign, (genes[edges.first], genes[edges.second])), (n_vars, n_vars))
    mi = half + half.T
    sign = sparse.csr_matrix((np.sign(mi.data).astype(np.int8), mi.indices.copy(), mi.indptr.copy()), mi.shape)
    np.abs(mi.data, out=mi.data)
    return mi, sign


def ensure_mutual_information(results: _slots.Results, options: Mapping[str, Any]) -> None:
    """Run `mutual_information` if it has not run, or if options are passed for it."""
    if results.has("mutual_information"):
        if not options:
            _rows.check_mi_rows(results)
            return
        is_lost = results.settings("mutual_information")["outside_used"] and "profile" not in results
        if is_lost and not {"reference", "reference_key"} & set(options):
            raise ValueError("The stored calls were made against an outside profile. Pass it again as reference=.")
    stored, cuts = results.options("mutual_information"), {"threshold", "fdr"}
    if cuts & set(options):  # one replaces the other
        stored = {name: value for name, value in stored.items() if name not in cuts}
    rerun(results, mutual_information, stored, options)
