import numpy as np
import pytest
from helpers import NORMALS, noise, placed, states
from scipy import stats

import vcgh_tl as vc


@pytest.fixture
def replicates():
    adata = noise(12, [400, 400])
    adata.obs["line"] = np.repeat(["a", "b", "normal"], 4)
    adata.obs["tissue"] = np.repeat(["tumour", "tumour", "normal"], 4)
    adata.X[:4, :60] += 2
    adata.X[:4, 400:460] -= 2
    return adata


@pytest.mark.parametrize("method", ["noise", "fold_change", "t_test", "sam", "ratio_interval"])
def test_every_method_finds_a_groups_changes(replicates, method):
    vc.tl.ternarize(replicates, method=method, groupby="line", correct=False, **NORMALS)
    calls = replicates.layers["vcgh_ternary"]
    assert calls.dtype == np.int8
    assert (calls[:4] == calls[0]).all()
    assert calls[0, :60].mean() > 0.9
    assert calls[0, 400:460].mean() < -0.9
    assert np.mean(calls[4] != 0) < (0.4 if method == "noise" else 0.08)


@pytest.mark.parametrize("groupby", ["line", None])
def test_t_test_equals_scipys(replicates, groupby):
    replicates.X[9, :100] = np.nan
    vc.tl.ternarize(replicates, method="t_test", threshold=0.1, groupby=groupby, correct=False, **NORMALS)
    ratios = replicates.layers["vcgh_ratio"].astype(float)
    test = stats.ttest_ind(ratios[4:8] if groupby else ratios[4:5], ratios[8:], nan_policy="omit")
    np.testing.assert_array_equal(replicates.layers["vcgh_ternary"][4], np.sign(test.statistic) * (test.pvalue < 0.1))


def test_the_ratio_interval_has_its_confidence():
    rng = np.random.default_rng(0)
    adata = placed(np.log2(rng.normal(1, 0.12, 40_000) / rng.normal(1, 0.12, 40_000)), [40_000])
    vc.tl.ternarize(adata, method="ratio_interval", threshold=0.95, correct=False)
    assert np.mean(adata.layers["vcgh_ternary"] != 0) == pytest.approx(0.05, abs=0.005)


def test_missing_ratios_are_stored_as_zero(replicates):
    replicates.X[0, :10] = np.nan
    vc.tl.ternarize(replicates, groupby="line", **NORMALS)
    assert not replicates.layers["vcgh_ternary"][0, :10].any()
    assert replicates.layers["vcgh_ternary"][1, :10].any()


def test_members_share_their_groups_regions(replicates):
    vc.tl.call_regions(replicates, groupby="line", **NORMALS)
    assert list(vc.get.regions(replicates, by="group")["sample"]) == ["a", "a"]
    assert set(vc.get.regions(replicates)["sample"]) == {"s0", "s1", "s2", "s3"}
    assert (states(replicates).iloc[:4, 5:55] == 1).all(axis=None)


def test_references_are_not_pooled_with_their_patients_tumour(replicates):
    replicates.obs["patient"] = ["p1"] * 4 + [None] * 4 + ["p1"] * 4
    vc.tl.lod_scan(replicates, groupby="patient", **NORMALS)
    assert replicates.obs["vcgh_group"].nunique() == 6


def test_tests_need_replicates(replicates):
    with pytest.raises(ValueError, match="needs replicates"):
        vc.tl.ternarize(replicates, method="t_test")
