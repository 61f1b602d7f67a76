"""Steps reuse, replace and delete each other's results, and those survive subsetting and saving."""

from functools import partial

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from helpers import NORMALS, PAPER, noise, reloaded, states

import vcgh_tl as vc


def test_nothing_changes_the_input(cohort, called):
    np.testing.assert_array_equal(called.X, cohort.X)
    assert called.obs_names.equals(cohort.obs_names)
    assert called.var_names.equals(cohort.var_names)
    assert "vcgh" not in cohort.uns


def test_stored_steps_are_reused_with_their_settings(called):
    ratios = called.layers["vcgh_ratio"]
    vc.tl.lod_scan(called, window=20)
    vc.tl.lod_scan(called, reference_key="tissue", reference_cat=["normal"], method="fold_change")
    assert called.layers["vcgh_ratio"] is ratios
    assert called.uns["vcgh"]["params"]["ternarize"]["method"] == "fold_change"
    vc.tl.lod_scan(called, correct=False)
    assert called.obs["vcgh_reference"].sum() == 4


@pytest.mark.parametrize("change", [{"reference_cat": "tumour"}, {"reference_key": None}, {"reference": "profile"}])
def test_another_reference_gives_what_a_fresh_run_gives(cohort, called, change):
    change = {"reference": cohort.X[-1]} if "reference" in change else change
    vc.tl.lod_scan(called, **change)
    vc.tl.lod_scan(cohort, **change, **({"reference_key": "tissue"} if "reference_cat" in change else {}))
    pd.testing.assert_frame_equal(vc.get.lod(called), vc.get.lod(cohort))


def test_relabelled_references_are_noticed(called):
    called.obs.loc["normal_1", "tissue"] = "tumour"
    vc.tl.lod_scan(called)
    assert called.obs["vcgh_reference"].sum() == 3


@pytest.mark.parametrize(
    "step", [partial(vc.pp.annotate_genes, genome="GRCh37"), vc.pp.log_ratio, vc.tl.ternarize, vc.tl.lod_scan]
)
def test_a_step_deletes_what_depended_on_it(called, step):
    step(called)
    assert "vcgh_fraction_altered" not in called.obs
    with pytest.raises(KeyError, match="call_regions"):
        vc.get.regions(called)


def test_two_analyses_sit_side_by_side(called):
    before = vc.get.regions(called)
    vc.tl.call_regions(called, key="paper", **NORMALS, **PAPER)
    pd.testing.assert_frame_equal(vc.get.regions(called), before)
    assert not vc.get.lod(called, key="paper").equals(vc.get.lod(called))


def test_an_error_leaves_the_object_as_it_was(cohort, called):
    for adata in (cohort, called):
        before = adata.copy()
        with pytest.raises(ValueError, match="two or more reference rows"):
            vc.tl.lod_scan(adata, reference_key=None, background="reference")
        assert repr(adata) == repr(before)
        pd.testing.assert_frame_equal(adata.obs, before.obs)
    pd.testing.assert_frame_equal(vc.get.regions(called), vc.get.regions(before))


def test_results_follow_subsetting_reordering_and_renaming(called):
    subset = called[[7, 2, 18], ::-3].copy()
    for get in (vc.get.lod, vc.get.copy_number, states):
        pd.testing.assert_frame_equal(get(subset), get(called).iloc[[7, 2, 18], ::-3])
    subset.obs_names = ["NK/T", "001", "=1+1"]
    regions = vc.get.regions(subset, samples="001").drop(columns="sample")
    pd.testing.assert_frame_equal(regions, vc.get.regions(called, samples="tumour_3").drop(columns="sample"))


def test_rows_from_another_scan_are_noticed(called):
    other = vc.tl.call_regions(called[:6].copy(), copy=True)
    both = ad.concat([other, called[6:]], uns_merge="first", merge="first")
    vc.tl.lod_scan(other)
    both.uns["vcgh"] = other.uns["vcgh"]
    with pytest.raises(ValueError, match="not in the scan"):
        vc.get.copy_number(both)


@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
@pytest.mark.parametrize("empty", [False, True], ids=["events", "no event"])
def test_saving_between_steps_changes_nothing(cohort, tmp_path, kind, empty):
    adata = noise(8, [300, 300]) if empty else cohort
    adata.var = adata.var.rename(columns=str.title)  # zarr 3.1 mixes up names that differ only in case
    options = {} if empty else NORMALS
    adata.obs_names = ["NK/T", "001", *adata.obs_names[2:]]
    expected = vc.tl.call_regions(adata, **options, copy=True)
    vc.pp.log_ratio(adata, **options)
    for step in (vc.tl.lod_scan, vc.tl.call_regions):
        step(adata := reloaded(adata, tmp_path, kind))
    adata = reloaded(adata, tmp_path, kind)
    pd.testing.assert_frame_equal(vc.get.regions(adata), vc.get.regions(expected), check_categorical=False)
    pd.testing.assert_frame_equal(vc.get.lod(adata), vc.get.lod(expected))


def test_genes_left_out_take_their_positions_value(cohort):
    cohort.var_names = [*cohort.var_names[:-1], "no such gene"]
    cohort.X[:, 200] = 0
    vc.tl.call_regions(cohort, **NORMALS)
    log2, genes = vc.get.copy_number(cohort), vc.get.genes(cohort)
    assert not genes["scanned"].iloc[200]
    assert log2.iloc[:, 200].equals(log2.iloc[:, 199]) or log2.iloc[:, 200].equals(log2.iloc[:, 201])
    assert log2["no such gene"].isna().all()
    np.testing.assert_allclose(genes["gain_frequency"].iloc[:-1], (states(cohort) == 1).iloc[:16, :-1].mean())


def test_regions_do_not_overlap_and_match_the_states(real):
    regions = vc.get.regions(real)
    previous_end = regions.groupby(["sample", "Chromosome"], observed=True)["End"].shift()
    assert not (regions["Start"] < previous_end).any()
    assert (regions["End"] > regions["Start"]).all()
    assert states(real, by="locus").abs().to_numpy().sum() == regions["n_genes"].sum()
    assert len(vc.get.regions(real, as_pyranges=True)) == len(regions)


def test_a_result_too_large_is_refused(called, monkeypatch):
    monkeypatch.setattr("vcgh_tl._blocks.MOST_VALUES", 10_000)
    with pytest.raises(MemoryError, match=r"10,000.*samples="):
        vc.get.lod(called)
    assert vc.get.lod(called, samples="tumour_1").shape == (1, called.n_vars)


@pytest.mark.parametrize(
    "options",
    [{"window": 0}, {"window": 2.5}, {"background": "x"}, {"method": "x"}, {"scale": "x"}, {"fdr": 2}, {"key": "a/b"}],
    ids=str,
)
def test_bad_options_are_named(cohort, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        vc.tl.call_regions(cohort, **options)


def test_min_genes_does_not_count_across_chromosome_ends():
    adata = noise(12, [300, 300], sd=0.2)
    adata.X[0, 270:330] += 1
    assert list(vc.get.regions(vc.tl.call_regions(adata, min_genes=20, copy=True))["Chromosome"]) == ["chr1", "chr2"]
    assert vc.get.regions(vc.tl.call_regions(adata, min_genes=40, copy=True)).empty
