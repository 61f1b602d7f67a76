"""Awkward bulk inputs give the right result, or an error that names the cause."""

import logging
from concurrent.futures import ThreadPoolExecutor

import anndata as ad
import dask.array as da
import numba
import numpy as np
import pandas as pd
import pytest
from helpers import NORMALS, PAPER, agreement, f1, noise, states
from scipy import sparse

import vcgh_tl as vc


def run(adata, **options):
    return vc.tl.call_regions(adata, **options, copy=True)


def assert_same(first, second):
    for kind in ("log2", "state"):
        expected = vc.get.copy_number(first, kind=kind)
        pd.testing.assert_frame_equal(
            vc.get.copy_number(second, kind=kind).loc[expected.index, expected.columns], expected
        )


def per_million(logs):
    return np.exp2(logs) / np.exp2(logs).sum(axis=1, keepdims=True) * 1e6


@pytest.mark.parametrize(
    ("convert", "scale"),
    [
        (lambda x: np.random.default_rng(0).poisson(np.exp2(x)), "linear"),
        (per_million, "linear"),
        (lambda x: per_million(x) / 1e6, "linear"),
        (lambda x: np.log2(per_million(x) + 1), "log2"),
        (lambda x: np.log1p(per_million(x)), "log1p"),
        (lambda x: x - 6, "log2"),
        (lambda x: x - x[-4:].mean(axis=0), "log_ratio"),
    ],
    ids=["counts", "TPM", "shares", "log2 TPM", "log1p", "log2 with negatives", "log ratios"],
)
def test_scales_are_recognised(cohort, convert, scale, caplog):
    cohort.X = convert(cohort.X)
    with caplog.at_level(logging.INFO, "vcgh_tl"):
        adata = run(cohort, **NORMALS)
    assert f"scale={scale!r}" in caplog.text
    assert "mode='bulk'" in caplog.text
    assert f1(adata) > 0.95
    dna = adata.layers["dna"]
    assert np.nanmedian(vc.get.copy_number(adata).to_numpy()[dna != 0] / dna[dna != 0]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("n_rows", [8, 300])
def test_z_scores_are_refused(n_rows):
    adata = noise(n_rows, [500, 500])
    adata.X = (adata.X - adata.X.mean(axis=0)) / adata.X.std(axis=0, ddof=1)
    with pytest.raises(ValueError, match=r"z-scores.*layer=.*raw"):
        vc.tl.lod_scan(adata)


def test_variable_genes_alone_are_refused(cohort):
    adata = cohort[:, :2000].copy()
    adata.var["highly_variable"] = True
    with pytest.raises(ValueError, match=r"highly variable.*raw"):
        vc.tl.lod_scan(adata)


def test_missing_values_do_not_count(cohort, called):
    rng = np.random.default_rng(0)
    cohort.X[rng.random(cohort.shape) < 0.02] = np.nan
    cohort.X[rng.random(cohort.shape) < 0.002] = np.inf
    cohort.X[rng.random(cohort.shape) < 0.002] = -np.inf
    cohort.X[:, 100] = np.nan
    adata = run(cohort, **NORMALS)
    assert agreement(adata, called) > 0.96
    assert np.isnan(adata.layers["vcgh_ratio"][~np.isfinite(cohort.X)]).all()


@pytest.mark.parametrize("options", [{}, PAPER], ids=["defaults", "paper"])
@pytest.mark.parametrize("value", [0, np.nan])
def test_a_failed_sample_stays_but_is_not_called(cohort, value, options):
    cohort.X[3] = value
    adata = run(cohort, **NORMALS, **options)
    assert list(np.flatnonzero(~adata.obs["vcgh_callable"])) == [3]
    assert np.isnan(adata.obs["vcgh_fraction_altered"].iloc[3])
    assert states(adata).iloc[3].isna().all()
    assert vc.get.lod(adata).iloc[3].isna().all()
    assert options or f1(adata[adata.obs["vcgh_callable"]]) > 0.95


def test_several_probes_count_as_one_gene(cohort, called):
    extra = cohort[:, np.repeat(np.arange(500, 510), 20)].X
    var = pd.DataFrame({"symbol": [*cohort.var_names, *np.repeat(cohort.var_names[500:510], 20)]})
    adata = ad.AnnData(np.hstack([cohort.X, extra]), obs=cohort.obs, var=var.rename(index="probe_{}".format))
    adata = run(adata, **NORMALS)
    assert abs(len(adata.uns["vcgh"]["loci"]) - len(called.uns["vcgh"]["loci"])) < 30
    assert np.mean(states(adata).iloc[:, : cohort.n_vars].to_numpy() == states(called).to_numpy()) > 0.995


def test_chromosome_spellings_agree():
    plain, mixed = (noise(10, [200] * 4, names=names) for names in (None, ["1", "Chr2", "chr3", "4.0"]))
    for adata in (plain, mixed):
        adata.X[0, 200:400] += 0.6
    assert_same(run(plain), run(mixed))


def test_short_chromosomes_and_ends_have_no_more_false_calls():
    sizes = [1, 5, 6, 7, 500, 500]
    for options in ({}, PAPER | {"threshold": 1.3}):
        assert states(run(noise(40, sizes), **options)).abs().to_numpy().mean() < 1e-3


@pytest.mark.parametrize("labels", [["normal"], ["liver", "blood", "liver", "blood"]], ids=["one row", "two types"])
def test_kinds_of_reference(cohort, labels):
    cohort.obs["kind"] = ["tumour"] * (cohort.n_obs - len(labels)) + labels
    assert f1(run(cohort, reference_key="kind", reference_cat=sorted(set(labels)))) > 0.95


def test_every_row_as_reference():
    adata = noise(10, [500, 500])
    adata.obs["normal"] = True
    assert vc.get.regions(run(adata, reference_key="normal")).empty


@pytest.mark.parametrize(
    "form", [lambda normals: normals, lambda normals: normals.to_df().mean().iloc[::-1], lambda normals: normals.X[0]]
)
def test_one_sample_against_an_outside_profile(cohort, form):
    assert f1(run(cohort[:1].copy(), reference=form(cohort[-4:].copy()))) > 0.85


def test_an_outside_profile_on_another_scale_is_refused(cohort):
    with pytest.raises(ValueError, match="one scale"):
        vc.tl.lod_scan(cohort, reference=np.exp2(cohort.X[-1]))


def test_a_misspelt_reference_lists_the_names(cohort):
    with pytest.raises(ValueError, match=r"nromal.*'normal', 'tumour'"):
        vc.tl.lod_scan(cohort, reference_key="tissue", reference_cat=["normal", "nromal"])


def test_one_sample_needs_a_reference_unless_it_is_a_ratio(cohort):
    single = cohort[:1].copy()
    with pytest.raises(ValueError, match="nothing to compare"):
        vc.tl.lod_scan(single)
    single.X = single.X - cohort.X[-4:].mean(axis=0)
    assert f1(run(single)) > 0.85


@pytest.mark.parametrize("told_by", ["references", "quiet genomes"])
def test_a_common_gain_has_no_mirror_image(told_by):
    adata = noise(22, [300] * 10)
    adata.X[:16, :300] += 0.55
    adata.obs["normal"] = np.arange(22) >= 20
    if told_by == "quiet genomes":
        for row in range(16):
            adata.X[row, 300 * (1 + row % 9) :][:300] -= 0.7
            adata.X[row, 300 * (1 + (row + 4) % 9) :][:300] += 0.5
    calls = states(run(adata, reference_key="normal" if told_by == "references" else None)).to_numpy()
    assert calls[:16, :300].mean() > 0.95
    assert np.abs(calls[16:]).mean() < 0.005


def test_the_neutral_level_of_a_mostly_altered_genome():
    adata = noise(12, [300] * 10)
    adata.X[0] += np.repeat([0, 0, 0, 0, 0.6, 0.6, 0.6, -0.8, -0.8, 1], 300)
    adata.X[1] += np.repeat([0, 0, 0, 0.6, 0.6, 0.6, 0.6, 0.6, 0.6, 0.6], 300)
    assert list(states(run(adata)).iloc[0, 150::300]) == [0, 0, 0, 0, 1, 1, 1, -1, -1, 1]
    assert list(states(run(adata, neutral_chromosomes=[1, "chr2"])).iloc[1, 150::300]) == [0] * 3 + [1] * 7


@pytest.mark.parametrize("family", ["HLA-", "IGHV", "KRT"])
def test_a_gene_family_raised_in_one_cell_type_is_not_a_gain(family):
    adata = vc.datasets.simulate(n_events=0, n_genes=24_000)
    members = [name for name in adata.var_names if name.startswith(family)][:25]
    adata.X[:6, adata.var_names.get_indexer(members)] += 2
    assert not states(run(adata, **NORMALS), genes=members).to_numpy().any()


def test_the_mhc_raised_in_one_cell_type_is_not_a_gain():
    adata = vc.datasets.simulate(n_events=0, n_genes=19_000)
    first = adata.var_names.get_loc("HLA-DRA") - 5
    adata.X[:10, first : first + 25] += 2
    assert vc.get.regions(run(adata, **NORMALS)).query("Chromosome == 'chr6'").empty


def test_sex_chromosomes_are_left_out_unless_asked_for():
    adata = noise(10, [400, 400, 400, 200], names=["1", "2", "3", "X"])
    adata.X[:6, 1200:] += 0.6
    adata.obs["male"] = np.arange(10) >= 6
    assert states(run(adata, reference_key="male")).iloc[:, 1200:].isna().all(axis=None)
    assert states(run(adata, reference_key="male", chromosomes="all")).iloc[:6, 1200:].mean(axis=None) > 0.9


@pytest.mark.parametrize("names", [[str(i + 1) for i in range(38)], ["2L", "2R", "3L", "3R", "Z"]], ids=["dog", "fly"])
def test_other_genomes(names):
    adata = noise(10, [150] * len(names), names=names)
    adata.X[0, -300:-150] -= 0.8
    (region,) = vc.get.regions(run(adata)).itertuples()
    assert (region.Chromosome, region.state, region.cytoband) == (f"chr{names[-2]}", "loss", "")


def test_no_event_gives_a_typed_empty_table(called):
    empty = vc.get.regions(run(noise(10, [500, 500])))
    assert empty.empty
    assert [dtype.name for dtype in empty.dtypes] == [dtype.name for dtype in vc.get.regions(called).dtypes]


@pytest.fixture(scope="module")
def large():
    """More rows than a fit looks at, as whole numbers, so that every dtype holds the same values."""
    adata = vc.datasets.simulate(n_tumours=110, n_genes=3000)
    adata.X = np.round(np.exp2(adata.X))
    return adata, run(adata, **NORMALS)


@pytest.mark.parametrize(
    "store",
    [
        np.float64,
        np.int32,
        np.asfortranarray,
        sparse.csr_matrix,
        sparse.csc_array,
        lambda x: da.from_array(x, (17, 1000)),
    ],
    ids=["float64", "integer", "by column", "CSR", "CSC", "Dask"],
)
def test_storage_does_not_matter(large, store):
    adata = large[0].copy()
    adata.X = store(adata.X)
    assert_same(large[1], run(adata, **NORMALS))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_a_backed_file_gives_the_same(large, tmp_path, store):
    ad.AnnData(store(large[0].X), obs=large[0].obs, var=large[0].var).write_h5ad(tmp_path / "x.h5ad")
    adata = ad.read_h5ad(tmp_path / "x.h5ad", backed="r")
    vc.tl.call_regions(adata, **NORMALS)
    assert_same(large[1], adata)
    adata.file.close()


def test_a_view_gives_the_same_and_leaves_its_parent(large):
    view = large[0][::-1]
    vc.tl.call_regions(view, **NORMALS)
    assert_same(large[1], view)
    assert "vcgh" not in large[0].uns


def test_blocks_and_threads_do_not_matter(large, monkeypatch):
    monkeypatch.setattr("vcgh_tl._blocks.DENSE_BLOCK", 7 * 3000)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 5)
    assert_same(large[1], run(large[0], **NORMALS))


def test_two_threads_at_once(large):
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(lambda adata: run(adata, **NORMALS), [large[0].copy(), large[0].copy()]):
            assert_same(large[1], result)


def test_rows_outside_the_fit_are_as_accurate(large):
    assert f1(large[1]) > 0.93
