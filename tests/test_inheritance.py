"""What later calls keep of earlier ones."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from helpers import NORMALS, PAPER, reloaded

import vcgh_tl as vc
from vcgh_tl import _state


@pytest.fixture
def adata():
    return vc.datasets.simulate(n_tumours=8, n_normals=3, n_genes=2000, event_sizes=[100])


def params(adata, step):
    return adata.uns["vcgh"]["params"][step]


def chosen(adata):
    return _state.Results(adata, "vcgh").calls_chosen


def test_a_bare_scan_after_the_papers_is_a_fresh_one(adata, tmp_path):
    fresh = vc.tl.lod_scan(adata, **NORMALS, copy=True)
    vc.tl.lod_scan(adata, **NORMALS, **PAPER)
    vc.tl.lod_scan(adata := reloaded(adata, tmp_path))
    pd.testing.assert_frame_equal(vc.get.lod(adata), vc.get.lod(fresh))


def test_later_steps_keep_what_the_scan_passed_through(adata):
    vc.tl.lod_scan(adata, **NORMALS, **PAPER)
    adata.obs.loc["normal_1", "tissue"] = "tumour"
    vc.tl.call_regions(adata, window=10)
    assert (params(adata, "log_ratio")["floor"], params(adata, "ternarize")["method"]) == (10, "fold_change")
    vc.tl.combine_dna(adata, dna="dna")
    assert params(adata, "lod_scan")["window"] == 10
    vc.tl.call_regions(adata)
    assert params(adata, "lod_scan")["window"] == 6


def test_steps_of_ones_own_outlast_options_that_were_passed_through(adata, tmp_path):
    vc.pp.log_ratio(adata, correct=False, floor=5)
    vc.tl.ternarize(adata, method="fold_change", threshold=1.5)
    vc.tl.lod_scan(adata, floor=None, method="noise")
    vc.tl.call_regions(adata := reloaded(adata, tmp_path))
    assert ("floor" in params(adata, "log_ratio"), params(adata, "ternarize")["threshold"]) == (False, 1)
    vc.tl.lod_scan(adata, **NORMALS)
    ratio, calls = params(adata, "log_ratio"), params(adata, "ternarize")
    assert (ratio["correct"], ratio["floor"], calls["method"], calls["threshold"]) == (False, 5, "fold_change", 1.5)


@pytest.mark.parametrize("step", [vc.tl.lod_scan, vc.tl.call_regions])
def test_seed_0_after_seed_5(adata, step):
    vc.pp.log_ratio(adata, rng=3)
    for options, seed in (({}, 3), ({"rng": 5}, 5), ({"rng": 0}, 0), ({}, 3)):
        step(adata, **options)
        assert params(adata, "log_ratio")["rng"] == seed


def test_whether_ternary_calls_were_chosen(adata):
    adata.layers["mine"] = np.sign(np.round(2 * adata.layers["dna"]))
    for options in ({"method": "noise"}, {"threshold": 1.0}, {"calls": "mine"}):
        vc.tl.lod_scan(adata, **options)
        vc.tl.call_regions(adata, **NORMALS, window=10)
        assert chosen(adata)
        vc.tl.lod_scan(adata, reference_key=None)
        assert not chosen(adata)
    vc.tl.ternarize(adata)
    vc.tl.lod_scan(adata, **NORMALS)
    assert chosen(adata)


def test_an_outside_profile_is_inherited_or_asked_for(adata):
    profile = adata.X[-1].copy()
    vc.tl.lod_scan(adata, reference=profile)
    adata = adata[:, ::-1].copy()
    vc.tl.lod_scan(adata, correct=False)
    np.testing.assert_array_equal(adata.var["vcgh_profile"], profile[::-1])
    with pytest.raises(ValueError, match="no longer holds the reference="):
        vc.tl.lod_scan(ad.concat([adata], uns_merge="first"))


def test_an_option_that_no_step_has_is_refused(adata):
    for options in ({"widow": 6}, {"chosen": True}):
        with pytest.raises(TypeError, match=next(iter(options))):
            vc.tl.call_regions(adata, **options)
