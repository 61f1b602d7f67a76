"""The example cells, and what the plots draw for cells."""

import tracemalloc
from importlib.resources import files

import numpy as np
import pytest
from anndata import AnnData
from matplotlib import pyplot
from scipy import sparse

import vcgh_tl as vc


@pytest.fixture(autouse=True)
def _close():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def _cells():
    """The first cell is empty."""
    adata = vc.datasets.oligodendroglioma()
    adata.X.data[: adata.X.indptr[1]] = 0
    adata.X.eliminate_zeros()
    return vc.tl.find_clones(adata, copy=True)


@pytest.fixture
def cells(_cells):
    return _cells.copy()


def picture(ax):
    ax.figure.canvas.draw()
    return ax.images[0].get_array().filled(np.nan)


def labelled(ax, label):
    return [artist for artist in ax.collections if artist.get_label() == label]


def test_example_cells():
    adata = vc.datasets.oligodendroglioma()
    assert adata.shape == (184, 9450)
    assert sparse.issparse(adata.X)
    assert adata.X.nnz == 770_139
    assert adata.var_names.is_unique
    assert set(adata.obs.loc[adata.obs["cell_type"] == "malignant_MGH36", "patient"]) == {"MGH36"}
    assert len((files(vc.datasets) / "data" / "oligodendroglioma.npz").read_bytes()) <= 2e6


def test_heatmap_shows_each_cell_and_the_loss_of_1p(cells):
    ax = vc.pl.heatmap(cells, order="given", chromosomes="chr1")
    pixels, malignant = picture(ax), cells.obs["cell_type"].str.startswith("malignant").to_numpy()
    assert ax.get_ylabel() == "184 cells"
    assert np.isnan(pixels[0]).all()
    assert len(np.unique(pixels[1:], axis=0)) == 183
    assert pixels[malignant, :1000].mean() < -0.3
    assert abs(np.nanmean(pixels[~malignant, :1000])) < 0.1
    clean = picture(vc.pl.heatmap(cells, kind="log2", order="given"))
    assert len(np.unique(clean[1:], axis=0)) <= cells.obs["vcgh_group"].nunique() - 1


def test_smoothing_keeps_levels_and_stays_within_chromosomes(cells):
    cells.obsm["X_vcgh"][:] = (cells.uns["vcgh"]["loci"]["Chromosome"] == "chr2").to_numpy()
    for name, level in (("chr1", 0), ("chr2", 1), ("chr3", 0)):
        assert np.allclose(picture(vc.pl.heatmap(cells[1:9], chromosomes=name)), level, atol=1e-5)


def test_cells_stay_with_their_group_within_each_category(cells):
    cells = cells[1:].copy()
    cells.obsm["X_vcgh"][:] = np.arange(cells.n_obs)[:, None]
    obs = cells.obs.iloc[picture(vc.pl.heatmap(cells, groupby="patient"))[:, 0].round().astype(int)]
    assert obs.index.is_unique
    assert obs["patient"].cat.codes.is_monotonic_increasing
    pairs = obs["patient"].astype(str) + obs["vcgh_group"].astype(str)
    assert (pairs != pairs.shift()).sum() == pairs.nunique()


def test_lod_heatmap_is_each_cells_own(cells):
    cells.obsm["vcgh_lod_gain"][:], cells.obsm["vcgh_lod_loss"][:] = 0, np.arange(184)[:, None]
    assert np.allclose(picture(vc.pl.heatmap(cells, kind="lod", order="given"))[1:, 0], -np.arange(1, 184))


def test_only_cells_have_a_heatmap_of_ratios(called):
    with pytest.raises(ValueError, match="not one of"):
        vc.pl.heatmap(called, kind="ratio")


def test_many_cells_are_averaged_in_bounded_memory(cells):
    rows = np.arange(1, 101).repeat(1000)
    obs = cells.obs.iloc[rows].set_axis(np.arange(len(rows)).astype(str))
    many = AnnData(obs=obs, obsm={name: values[rows] for name, values in cells.obsm.items()}, uns=cells.uns)
    many.uns["vcgh"]["steps"]["log_ratio"]["results"] = np.array(["cell_ratio"], object)  # no genes hold the rest
    many.varm["vcgh_fingerprint"] = cells.varm["vcgh_fingerprint"][:0]
    tracemalloc.start()
    ax = vc.pl.heatmap(many, order="given")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
    assert ax.images[0].get_rasterized()
    assert np.allclose(picture(ax)[::10], picture(vc.pl.heatmap(cells[1:101], order="given")), atol=1e-4)


def test_profile_has_the_cells_loci_and_names_its_group(cells):
    ax = vc.pl.profile(cells, cells.obs_names[100])
    assert np.allclose(labelled(ax, "Locus")[0].get_offsets()[:, 1], cells.obsm["X_vcgh"][100])
    assert ax.get_title("left") == f"{cells.obs_names[100]} ({cells.obs['vcgh_group'].iloc[100]})"
    empty = vc.pl.profile(cells, cells.obs_names[0])
    assert not labelled(empty, "Locus")
    assert "not callable" in empty.get_title("left")


def test_histogram_counts_the_loci_of_callable_cells(cells):
    vc.tl.ternarize(cells, method="fold_change", groupby="cell_type")
    ax = vc.pl.ratio_histogram(cells)
    entries = [text.get_text() for text in ax.get_legend().get_texts()]
    assert ax.get_title("left") == "183 cells: 2-fold change"
    assert f"Repressed {np.mean(cells.obsm['vcgh_ternary'][1:] < 0):.1%}" in entries
    assert "Thresholds ±1" in entries


def test_ideogram_does_not_depend_on_the_order_of_cells(cells):
    group = cells.obs["vcgh_group"].iloc[100]
    reach = [
        labelled(vc.pl.ideogram(adata, "chr1", samples=group, max_lod=20), "loss")[0].get_segments()[0][:, 0].min()
        for adata in (cells, cells[::-1])
    ]
    assert reach[0] == pytest.approx(reach[1], rel=1e-4)


def test_frequency_counts_groups(cells):
    vc.tl.call_regions(cells, groupby="cell_type")
    assert vc.pl.frequency(cells).get_ylabel() == "% of 6 groups"
    assert "malignant_93 (1)" in [t.get_text() for t in vc.pl.frequency(cells, groupby="cell_type").get_legend().texts]
    with pytest.raises(ValueError, match="differs within pooled rows"):
        vc.pl.frequency(cells, groupby="patient")


def test_clones_have_their_sizes_levels_and_differences(cells):
    ax = vc.pl.clones(cells)
    pixels, sizes = picture(ax), cells.obs["vcgh_clone"].value_counts(sort=False)
    assert [text.get_text() for text in ax.get_yticklabels()] == [f"{name} ({n} cells)" for name, n in sizes.items()]
    by_cell = picture(vc.pl.heatmap(cells, kind="log2", order="given"))
    for row, name in zip(pixels, sizes.index, strict=True):
        assert np.abs(row - by_cell[cells.obs["vcgh_clone"] == name].mean(axis=0)).mean() < 0.01
    differences = vc.get.clones(cells, kind="differences")
    assert len(differences)
    for state, own in differences.groupby("state", observed=True):
        lines = np.array(labelled(ax, state)[0].get_segments())
        assert list(sizes.index[lines[:, 0, 1].round().astype(int)]) == list(own["clone"])
        assert np.allclose(lines[:, 1, 0] - lines[:, 0, 0], own["End"] - own["Start"])


def test_clones_of_a_subset(cells):
    ax = vc.pl.clones(cells[cells.obs["vcgh_clone"] == "clone 2"][:1], chromosomes="chr1")
    assert len(picture(ax)) == 1
    assert [text.get_text() for text in ax.get_yticklabels()] == ["clone 2 (1 cell)"]
    none = vc.pl.clones(cells[cells.obs["vcgh_clone"].isna()][:5])
    assert [text.get_text() for text in none.texts] == ["No clones among 5 cells"]


def test_clones_say_what_to_run(called):
    with pytest.raises(KeyError, match="find_clones"):
        vc.pl.clones(called)
