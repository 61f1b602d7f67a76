"""The LOD score against the paper and a naive reference."""

from math import log10

import numpy as np
import pytest
from helpers import NORMALS, PAPER, noise, placed
from hypothesis import given
from hypothesis import strategies as st

import vcgh_tl as vc


def naive_lod(k, n, t):
    if n == 0 or k / n <= t:
        return 0.0
    return k * log10(k / n / t) + ((n - k) * log10((1 - k / n) / (1 - t)) if k < n else 0)


def windows(sizes, width):
    for first, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
        for i in range(size):
            yield slice(first + max(0, i - width // 2), first + min(size, i - width // 2 + width))


def scanned(calls, sizes, **options):
    adata = placed(np.zeros_like(calls), sizes)
    adata.layers["mine"] = np.atleast_2d(calls).astype(np.float32)
    adata.obs["tissue"] = ["tumour"] + ["normal"] * (adata.n_obs - 1)
    vc.tl.lod_scan(adata, calls="mine", **options)
    return adata


def test_the_papers_worked_example():
    calls = np.zeros(100)
    calls[40:48], calls[48], calls[[5, 90]] = 1, -1, 1
    adata = scanned(calls, [100], window=10, background="genome")
    assert vc.get.lod(adata).loc["s0", "g45"] == pytest.approx(5.918, abs=5e-4)


def test_a_depleted_window_scores_zero():
    calls = np.zeros(1000)
    calls[500:600] = 1
    assert vc.get.lod(scanned(calls, [1000], window=100, background="genome")).loc["s0", "g200"] == 0


@given(st.lists(st.integers(1, 14), min_size=1, max_size=5), st.integers(1, 12), st.integers(0, 2**32 - 1))
def test_fixed_windows_equal_a_naive_scan(sizes, width, seed):
    calls = np.random.default_rng(seed).choice([-1, 0, 1, np.nan], (3, sum(sizes)))
    adata = scanned(calls, sizes, window=width, background="genome")
    for kind, sign in (("gain", 1), ("loss", -1)):
        for row, scores in zip(calls, adata.obsm[f"vcgh_lod_{kind}"], strict=True):
            t = np.sum(row == sign) / max(np.isfinite(row).sum(), 1)
            expected = [naive_lod(np.sum(row[w] == sign), np.isfinite(row[w]).sum(), t) for w in windows(sizes, width)]
            np.testing.assert_allclose(scores, expected, atol=1e-5)


@given(st.integers(1, 9), st.integers(0, 2**32 - 1))
def test_the_reference_background_equals_a_naive_scan(width, seed):
    sizes = [12, 7]
    calls = np.random.default_rng(seed).choice([-1, 0, 0, 1, np.nan], (4, sum(sizes)))
    adata = scanned(calls, sizes, window=width, background="reference", **NORMALS)
    row, normals = calls[0], calls[1:]
    overall = (np.sum(normals == 1) + 1) / (np.isfinite(normals).sum() + 2)
    for window, score in zip(windows(sizes, width), adata.obsm["vcgh_lod_gain"][0], strict=True):
        t = (np.sum(normals[:, window] == 1) + 10 * overall) / (np.isfinite(normals[:, window]).sum() + 10)
        assert score == pytest.approx(naive_lod(np.sum(row[window] == 1), np.isfinite(row[window]).sum(), t), abs=1e-5)


def test_a_locus_that_varies_among_normals_scores_less_against_them():
    adata = noise(9, [300, 300])
    adata.obs["tissue"] = ["tumour"] + ["normal"] * 8
    adata.X[:, 100:106] += np.float32([2, 2, -2, 2, -2, 2, -2, 2, -2])[:, None]
    genome, reference = (
        vc.get.lod(vc.tl.lod_scan(adata, **NORMALS, **PAPER | {"background": name}, copy=True)).loc["s0", "g103"]
        for name in ("genome", "reference")
    )
    assert reference < 3 < genome


def test_the_papers_whole_scan_equals_a_naive_one():
    adata = noise(4, [60, 45], sd=0.8)
    adata.X = np.exp2(adata.X - 5)
    adata.obs["tissue"] = ["tumour"] * 3 + ["normal"]
    vc.tl.lod_scan(adata, **NORMALS, **PAPER)
    logs = np.log2(np.maximum(adata.X, 10))
    logs -= np.median(logs, axis=1, keepdims=True)
    np.testing.assert_allclose(adata.layers["vcgh_ratio"], logs - logs[3], atol=1e-5)
    induced = logs[0] - logs[3] >= 1
    expected = [naive_lod(induced[w].sum(), len(induced[w]), induced.mean()) for w in windows([60, 45], 6)]
    np.testing.assert_allclose(adata.obsm["vcgh_lod_gain"][0], expected, atol=1e-5)


def test_an_adaptive_window_has_the_lod_of_its_calls(cohort):
    vc.tl.call_regions(cohort, **NORMALS, background="genome")
    calls = cohort[:, cohort.uns["vcgh"]["loci"].index].layers["vcgh_ternary"]
    for region in cohort.uns["vcgh"]["regions"].itertuples():
        hits = calls[cohort.obs_names.get_loc(region.group)] == (1 if region.state == "gain" else -1)
        expected = naive_lod(hits[region.first : region.stop].sum(), region.n_genes, hits.mean())
        assert region.lod == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("window", ["adaptive", 20])
def test_own_calls_give_regions(window):
    calls = np.random.default_rng(0).choice([-1, 0, 1], (1, 2000), p=[0.1, 0.8, 0.1])
    calls[0, 1200:1300] = np.where(np.arange(100) % 5, -1, 0)
    adata = scanned(calls, [1000, 1000], window=window)
    vc.tl.call_regions(adata)
    (region,) = vc.get.regions(adata).itertuples()
    assert (region.Chromosome, region.state) == ("chr2", "loss")
    assert (region.Start, region.End) == pytest.approx((20e6, 30e6), abs=1e6)
    with pytest.raises(ValueError, match="no log2 ratios"):
        vc.get.copy_number(adata)


def test_own_calls_must_be_ternary():
    with pytest.raises(ValueError, match="only -1, 0"):
        scanned(np.full(10, 2.0), [10])


@pytest.mark.parametrize("window", ["adaptive", 6])
def test_chosen_calls_decide(cohort, window):
    assert len(
        vc.get.regions(vc.tl.call_regions(cohort, method="fold_change", threshold=1.3, window=window, copy=True))
    )
    vc.tl.call_regions(cohort, method="fold_change", threshold=1e9, window=window)
    assert vc.get.regions(cohort).empty
    assert not cohort.obsm["vcgh_lod_gain"].any()


def test_calls_of_a_step_of_their_own_decide(cohort):
    vc.tl.ternarize(cohort, method="fold_change", threshold=1e9)
    assert vc.get.regions(vc.tl.call_regions(cohort, copy=True)).empty


@pytest.mark.parametrize("window", ["adaptive", 40])
def test_by_default_the_lod_is_that_of_the_ratios(window):
    adata = noise(60, [400] * 6, sd=0.5)
    adata.X[0, 400:800] += 0.45
    vc.tl.call_regions(adata, window=window)
    assert adata.layers["vcgh_ternary"].any()
    ratios = adata.layers["vcgh_ratio"][0, slice(400, 800) if window == "adaptive" else slice(580, 620)]
    expected = np.isfinite(ratios).sum() * np.nanmean(ratios) ** 2 / (2 * 0.5**2) / np.log(10)
    assert vc.get.lod(adata).loc["s0", "g600"] == pytest.approx(expected, rel=0.25)
    assert vc.get.lod(adata, kind="loss").loc["s0", "g600"] == 0
