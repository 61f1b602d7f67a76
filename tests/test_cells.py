import logging
import tracemalloc

import anndata as ad
import dask.array as da
import numba
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from distributed import Client, LocalCluster
from helpers import NORMALS, reloaded, states
from scipy import sparse

import vcgh_tl as vc


def cells(n_tumours=400, n_normals=300, **options):
    return vc.datasets.simulate(mode="cells", n_tumours=n_tumours, n_normals=n_normals, n_genes=6000, **options)


def accuracy(adata):
    right = adata.obs["vcgh_ploidy"].astype(str) == np.where(adata.obs["tissue"] == "tumour", "aneuploid", "diploid")
    return right.groupby(adata.obs["tissue"], observed=True).mean().min()


@pytest.fixture(scope="module")
def tumour():
    return cells(clones=[3, 1], copies=[1])


@pytest.fixture(scope="module")
def analysed(tumour):
    return vc.tl.find_clones(tumour, **NORMALS, copy=True)


@pytest.mark.parametrize("reference", [{"reference_key": "cell_type", "reference_cat": "Microglia/Macrophage"}, {}])
def test_real_oligodendrogliomas_lose_1p_and_19q(reference):
    adata = vc.tl.find_clones(vc.datasets.oligodendroglioma(), **reference, copy=True)
    malignant = adata.obs["cell_type"].str.startswith("malignant")
    assert np.mean(adata.obs["vcgh_ploidy"].astype(str) == np.where(malignant, "aneuploid", "diploid")) > 0.98
    assert (vc.get.arms(adata, kind="state").loc[malignant, ["1p", "19q"]] == -1).mean(axis=None) > 0.95
    assert 3 <= adata.obs["vcgh_clone"].nunique() <= 6


@pytest.mark.parametrize("reference", [NORMALS, {}], ids=["reference", "atlas"])
@pytest.mark.parametrize("n_tumours", [40, 760])
def test_few_or_many_tumour_cells(n_tumours, reference):
    assert accuracy(vc.tl.call_aneuploid(cells(n_tumours, 800 - n_tumours), **reference, copy=True)) > 0.95


def test_healthy_cells_have_no_clone(caplog):
    with caplog.at_level(logging.INFO, "vcgh_tl"):
        adata = vc.tl.find_clones(cells(0, 600), copy=True)
    assert "Aneuploid: none" in caplog.text
    assert accuracy(adata) == 1
    assert vc.get.regions(adata).empty
    assert vc.get.clones(adata).empty


def test_tumour_cells_alone_are_aneuploid():
    adata = vc.tl.find_clones(cells(300, 0, clones=[1, 1], copies=[1]), copy=True)
    assert set(adata.obs["vcgh_ploidy"]) == {"aneuploid"}
    assert adata.obs["vcgh_clone"].nunique() == 2


def test_with_no_atlas_and_no_reference_cells_are_undecided():
    adata = vc.tl.find_clones(cells(300, 0, clones=[1, 1], copies=[1]), model=None, copy=True)
    assert set(adata.obs["vcgh_ploidy"]) == {"undecided"}
    assert adata.obs["vcgh_clone"].nunique() == 2


@pytest.mark.parametrize("copies", [1, 3])
def test_a_small_subclone_is_found(copies):
    adata = vc.tl.find_clones(cells(1000, 200, clones=[0.95, 0.05], copies=[copies], depth=8000), **NORMALS, copy=True)
    table = pd.crosstab(adata.obs["vcgh_clone"], adata.obs["clone"]).to_numpy()
    assert table.shape == (2, 2)
    assert table[1, 1] >= 30
    assert table[1, 0] <= 10
    arm = adata.var.loc[adata.varm["dna"].diff(axis=1)["clone 2"] != 0, "Chromosome"].iloc[0]
    (difference,) = vc.get.clones(adata, kind="differences").itertuples()
    assert (difference.clone, difference.Chromosome, difference.state) == (
        "clone 2",
        arm,
        "gain" if copies > 2 else "loss",
    )


def test_cell_states_and_a_raised_neighbourhood_are_not_clones():
    adata = cells(900, 200, n_programs=8)
    values, rng = adata.X.toarray(), np.random.default_rng(0)
    cycling, secreting = ((adata.obs["tissue"] == "tumour").to_numpy() & (rng.random(1100) < 0.25) for _ in range(2))
    values[np.ix_(cycling, rng.random(6000) < 0.03)] *= 6
    neighbours = np.flatnonzero(adata.varm["dna"]["clone 1"].rolling(200, center=True).apply(np.any) == 0)[:25]
    values[np.ix_(secreting, neighbours)] *= 6
    adata.X = sparse.csr_matrix(values)
    vc.tl.find_clones(adata, **NORMALS)
    assert adata.obs["vcgh_clone"].nunique() == 1
    assert not states(adata, genes=adata.var_names[neighbours]).to_numpy().any()


def test_every_cell_has_its_own_tracks_and_its_clones_regions(analysed):
    truth = analysed.varm["dna"]["clone 1"]
    own = analysed.obs_names[analysed.obs["vcgh_clone"] == "clone 1"]
    assert vc.get.copy_number(analysed, samples=own[0]).iloc[0].corr(truth) > 0.9
    assert set(vc.get.regions(analysed)["sample"]) >= set(own)
    loss = vc.get.lod(analysed, kind="loss", samples=own)
    assert loss.loc[:, truth < 0].mean(axis=None) > 10 * loss.loc[:, truth == 0].mean(axis=None)
    assert len(loss.drop_duplicates()) > len(own) / 2
    assert not set(analysed.layers) - {None}


def test_fixed_windows_on_cells(analysed):
    scanned = vc.tl.lod_scan(analysed, window=100, copy=True)
    loss, lost = (
        vc.get.lod(scanned, kind="loss")[analysed.obs["tissue"] == "tumour"],
        analysed.varm["dna"]["clone 1"] < 0,
    )
    assert loss.loc[:, lost].mean(axis=None) > 3 * loss.loc[:, ~lost].mean(axis=None)


@pytest.mark.filterwarnings("ignore")
def test_results_feed_scanpy(analysed):
    adata = analysed.copy()
    sc.pp.neighbors(adata, use_rep="X_vcgh", method="gauss")
    rows, columns = adata.obsp["distances"].nonzero()
    assert np.mean(adata.obs["tissue"].to_numpy()[rows] == adata.obs["tissue"].to_numpy()[columns]) > 0.95
    adata.obsm["spatial"] = adata.obsm["X_vcgh"][:, :2]
    assert len(sc.pl.embedding(adata, "spatial", color=["vcgh_ploidy", "vcgh_clone", "vcgh_score"], show=False)) == 3


def test_groupby_pools_by_the_users_groups(analysed):
    adata = vc.tl.find_clones(analysed, groupby="clone", copy=True)
    assert set(vc.get.regions(adata, by="group")["sample"]) == {"clone 1", "clone 2"}
    assert vc.get.copy_number(adata)[adata.obs["clone"] == "clone 2"].mean().corr(adata.varm["dna"]["clone 2"]) > 0.9
    assert accuracy(adata) > 0.98
    vc.tl.common_regions(adata, fdr=1)
    assert set(vc.get.common_regions(adata)["n_samples"]) == {2}


def test_common_regions_count_clones(analysed):
    table = vc.get.common_regions(vc.tl.common_regions(analysed, fdr=1, copy=True))
    assert set(table["n_samples"]) == {2}
    assert set(table["frequency"]) == {1}


def test_a_reference_per_batch():
    adata = cells(0, 900)
    adata.obs["batch"] = np.where(np.arange(900) < 600, "a", "b")
    adata.obs["normal"] = np.arange(900) % 2 == 0
    values = adata.X.toarray()
    values[600:, :400] *= 2  # a batch effect that looks like a gain
    adata.X = sparse.csr_matrix(values)
    without, within = (
        vc.tl.call_regions(adata, reference_key="normal", batch_key=key, copy=True) for key in (None, "batch")
    )
    assert not vc.get.regions(without).empty
    assert vc.get.regions(within).empty


def test_an_outside_profile(tumour):
    normal = tumour[tumour.obs["tissue"] == "normal"].copy()
    assert (
        accuracy(vc.tl.call_aneuploid(tumour[tumour.obs["tissue"] == "tumour"].copy(), reference=normal, copy=True))
        > 0.98
    )


def test_empty_cells_stay_and_are_not_called(tumour):
    values = tumour.X.toarray()
    values[:3], values[3, ::50] = 0, np.nan
    adata = vc.tl.find_clones(ad.AnnData(values, obs=tumour.obs, var=tumour.var), **NORMALS, copy=True)
    assert list(np.flatnonzero(~adata.obs["vcgh_callable"])) == [0, 1, 2]
    assert set(adata.obs["vcgh_ploidy"][:3]) == {"undecided"}
    assert states(adata).iloc[:3].isna().all(axis=None)
    assert np.isfinite(adata.obsm["X_vcgh"]).all()
    assert accuracy(adata[3:]) > 0.98


@pytest.mark.filterwarnings("ignore")
def test_scaled_cells_are_refused_and_log_normalised_ones_are_not(tumour, analysed):
    adata = tumour.copy()
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    for candidate in (adata, ad.AnnData(adata.X[:, 100:], obs=adata.obs, var=adata.var[100:])):
        called = vc.tl.call_aneuploid(candidate, **NORMALS, copy=True)
        assert called.uns["vcgh"]["steps"]["log_ratio"]["found"]["scale"] == "log1p"
        assert np.mean(called.obs["vcgh_ploidy"] == analysed.obs["vcgh_ploidy"]) > 0.99
    sc.pp.scale(adata, max_value=10)
    with pytest.raises(ValueError, match="z-scores"):
        vc.tl.lod_scan(adata)


def test_mutual_information_says_why_not(tumour):
    with pytest.raises(ValueError, match="Pool the cells"):
        vc.tl.mutual_information(tumour)


@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_saving_and_subsetting_between_steps(tumour, analysed, tmp_path, kind):
    adata = vc.pp.log_ratio(tumour, **NORMALS, copy=True)
    for step in (vc.tl.lod_scan, vc.tl.call_aneuploid, vc.tl.find_clones):
        step(adata := reloaded(adata, tmp_path, kind))
    assert_same(reloaded(adata, tmp_path, kind), analysed)
    subset = adata[adata.obs["tissue"] == "tumour"].copy()
    vc.tl.lod_scan(subset)
    pd.testing.assert_frame_equal(vc.get.copy_number(subset), vc.get.copy_number(analysed, samples=subset.obs_names))


def assert_same(adata, expected):
    rows = expected.obs_names
    for column in ("vcgh_ploidy", "vcgh_clone", "vcgh_group"):
        assert list(adata.obs.loc[rows, column].astype(str)) == list(expected.obs[column].astype(str))
    np.testing.assert_allclose(
        adata.obsm["X_vcgh"][adata.obs_names.get_indexer(rows)], expected.obsm["X_vcgh"], atol=1e-4
    )
    pd.testing.assert_frame_equal(
        states(adata, samples=rows[:50], genes=expected.var_names),
        states(expected[:50]),
        check_index_type=False,
        check_column_type=False,
    )


@pytest.mark.parametrize(
    "store",
    [lambda x: x.toarray().astype(int), sparse.csc_array, lambda x: da.from_array(x.toarray(), (130, 2000))],
    ids=["dense integers", "CSC", "dense Dask"],
)
def test_storage_does_not_matter(tumour, analysed, store):
    adata = ad.AnnData(store(tumour.X), obs=tumour.obs.copy(), var=tumour.var.copy())
    vc.tl.find_clones(adata, **NORMALS)
    assert_same(adata, analysed)


def test_order_blocks_and_threads_do_not_matter(tumour, analysed, monkeypatch):
    monkeypatch.setattr("vcgh_tl._blocks.SPARSE_BLOCK", 77)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    rng = np.random.default_rng(0)
    assert_same(vc.tl.find_clones(tumour[rng.permutation(700), rng.permutation(6000)], **NORMALS, copy=True), analysed)


def test_backed_and_lazy_files_and_two_worker_processes(tumour, analysed, tmp_path):
    tumour.write_h5ad(tmp_path / "cells.h5ad")
    tumour.write_zarr(tmp_path / "cells.zarr")
    backed = ad.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    vc.tl.find_clones(backed, **NORMALS)
    assert_same(backed, analysed)
    backed.file.close()
    lazy = ad.experimental.read_lazy(tmp_path / "cells.zarr")
    lazy.X = lazy.X.rechunk((200, -1))
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        vc.tl.find_clones(lazy, **NORMALS)
    assert_same(lazy, analysed)


def test_seventy_thousand_cells_need_no_dense_matrix():
    few = cells(700, 300, depth=1000)
    obs = pd.concat([few.obs] * 70, ignore_index=True).rename(index=str)
    adata = ad.AnnData(sparse.vstack([few.X] * 70, "csr"), obs=obs, var=few.var)
    tracemalloc.start()
    vc.tl.find_clones(adata, **NORMALS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < adata.n_obs * adata.n_vars
    assert accuracy(adata) > 0.9


def test_an_amplicon_of_a_few_genes_is_called_in_cells(tumour, analysed):
    genes = analysed.uns["vcgh"]["genes"]
    quiet = genes.index[~genes["Chromosome"].isin(vc.get.regions(analysed)["Chromosome"])]
    amplicon, carriers = quiet[20:32], (tumour.obs["tissue"] == "tumour").to_numpy()
    adata = tumour.copy()
    adata.X = sparse.csr_matrix(adata.X.multiply(1 + 7 * np.outer(carriers, adata.var_names.isin(amplicon))))
    vc.tl.call_regions(adata, **NORMALS)
    level = vc.get.copy_number(adata, kind="level", genes=amplicon[3:-3])
    assert (level[carriers] == 2).mean(axis=None) > 0.8
    assert (level[~carriers] == 0).all(axis=None)
