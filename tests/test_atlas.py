"""One sample, shared events, references and quality. The bundled cohort helped to train the atlas, so the tests on it
check behaviour; the sums of oligodendroglioma cells are data that it never saw."""

import logging

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from helpers import NORMALS, PAPER, arm_states, median_correlation, noise, plant, states

import vcgh_tl as vc
from vcgh_tl import _genome


def run(adata, **options):
    return vc.tl.call_regions(adata, **options, copy=True)


def found(adata):
    return adata.uns["vcgh"]["steps"]["log_ratio"]["found"]


@pytest.fixture(scope="module")
def gliomas():
    """Four tumours and two normal cell types, each the sum of its cells."""
    cells = vc.datasets.oligodendroglioma()
    cells.X = np.expm1(cells.X.toarray())
    sums = sc.get.aggregate(cells, "cell_type", "sum")
    return ad.AnnData(sums.layers["sum"].astype(np.float32), obs=sums.obs, var=sums.var[[]])


@pytest.mark.parametrize("adapt", [True, False])
def test_one_unseen_sample_needs_no_reference(gliomas, adapt):
    for name in gliomas.obs_names:
        adata = run(gliomas[[name]].copy(), mode="bulk", adapt=adapt)
        assert not found(adata)["relative"]
        if name.startswith("malignant"):
            assert arm_states(adata).loc[name, "1p"] == -1
        else:
            assert adata.obs.loc[name, "vcgh_fraction_altered"] < 0.03


def test_one_mouse_sample(normals):
    human = plant(normals[:1].copy(), [0], "8q", 0)
    ids = _genome.gene_table("GRCh38")["ensembl"].reindex(_genome.match_genes(human.var_names, "GRCh38"))
    with np.load(vc.__path__[0] + "/_genome/data/atlas.npz") as atlas:
        mouse = ids.map(dict(zip(atlas["genes"], atlas["mouse_genes"], strict=True))).fillna("").to_numpy()
    adata = ad.AnnData(pd.DataFrame(human.X[:, mouse != ""], ["mouse"], mouse[mouse != ""]).T.groupby(level=0).max().T)
    vc.pp.annotate_genes(adata, genome="mouse")
    adata.X = adata.X + np.float32(0.58) * (adata.var["Chromosome"] == "chr11").to_numpy()
    regions = vc.get.regions(run(adata))
    assert regions.groupby(["Chromosome", "state"], observed=True)["n_genes"].sum().idxmax() == ("chr11", "gain")
    assert regions.query("Chromosome != 'chr11'")["n_genes"].sum() < 100


def test_the_atlas_follows_genes_to_an_unknown_build_but_not_to_another_species(normals):
    adata = plant(normals[:1].copy(), [0], "8q", 0.58)
    var = adata.var.dropna(subset="Start")
    own = pd.DataFrame(
        {"chromosome": var["Chromosome"].astype(str), "start": var["Start"] * 2 + 7, "end": var["End"] * 2 + 7}
    )
    moved = run(ad.AnnData(adata[:, var.index].X.copy(), var=own))
    assert moved.uns["vcgh_annotation"]["genome"] == ""
    assert states(moved).loc[:, var["arm"] == "8q"].mean(axis=None) > 0.9
    own["chromosome"] = own["chromosome"].str.replace(r"\d+", lambda number: str(int(number[0]) % 22 + 1), regex=True)
    with pytest.raises(ValueError, match=r"not known as human or mouse.*nothing to compare"):
        run(ad.AnnData(adata[:, var.index].X.copy(), var=own))


@pytest.mark.parametrize(("n_rows", "n_carriers"), [(2, 2), (3, 2), (5, 4), (14, 11), (14, 14)])
def test_a_shared_event_is_called_and_has_no_mirror_image(normals, n_rows, n_carriers):
    adata = plant(normals[:n_rows].copy(), slice(n_carriers), "7q", 0.45)
    arms = arm_states(run(plant(adata, slice(n_carriers), "10q", -0.6)))
    assert (arms[["7q", "10q"]].iloc[:n_carriers] == [1, -1]).all(axis=None)
    assert arms.abs().to_numpy().sum() == 2 * n_carriers


def test_more_samples_do_not_hurt(real):
    names = real.to_df("dna").clip(-1.5, 1.5).std(axis=1).nlargest(6).index
    others = real.obs_names.difference(names)
    adata = vc.datasets.endometrial()
    alone = np.median([median_correlation(run(adata[[name]].copy())) for name in names])
    together = [median_correlation(run(adata[[*names, *others[:n]]].copy())[names]) for n in (0, 20)]
    assert alone > 0.88
    assert together[0] > alone - 0.025  # the atlas has seen these tumours, which flatters it
    assert min(together[1], median_correlation(real[names])) > alone - 0.005


def test_names_and_order_of_rows_change_nothing(real):
    order = np.random.default_rng(0).permutation(real.n_obs)
    adata = vc.datasets.endometrial()[order].copy()
    adata.obs_names = [f"row {i}" for i in range(adata.n_obs)]
    np.testing.assert_array_equal(vc.get.copy_number(run(adata, **NORMALS)), vc.get.copy_number(real).iloc[order])


@pytest.mark.parametrize(("n_rows", "adapt"), [(2, True), (8, True), (8, False)])
def test_a_clone_is_compared_with_its_aneuploid_parent(normals, n_rows, adapt, caplog):
    adata = plant(plant(normals[:n_rows].copy(), slice(None), "10q", 0.58), [1], "3p", -1)
    adata.obs["parent"] = np.arange(n_rows) == 0
    arms = arm_states(run(adata, reference_key="parent", adapt=adapt))
    assert arms.stack()[lambda state: state != 0].to_dict() == {(adata.obs_names[1], "3p"): -1}
    assert "The reference is aneuploid (gain on chr10)" in caplog.text


def test_one_aneuploid_normal_among_several_is_left_out(normals, caplog):
    adata = plant(normals, [0], "5q", -0.8)
    adata.obs["normal"] = np.arange(adata.n_obs) < 3
    arms = arm_states(run(adata, reference_key="normal"))
    assert arms.stack()[lambda state: state != 0].to_dict() == {(adata.obs_names[0], "5q"): -1}
    assert f"left out of the neutral level: {adata.obs_names[0]} (loss on chr5)" in caplog.text


def test_a_reference_from_another_platform_adds_no_calls(normals, gliomas):
    profile = np.log2(gliomas.to_df().loc["Microglia/Macrophage"] + 1)
    adata = normals[:6].copy()
    with_it, without = (run(adata, reference=each).obs["vcgh_fraction_altered"].mean() for each in (profile, None))
    assert with_it <= without + 0.002


def test_without_an_atlas_the_result_and_the_log_say_relative(normals, caplog):
    for adata in (run(noise(6, [300, 300])), run(normals, model=None)):
        assert found(adata)["relative"]
        assert adata.obs["vcgh_quality_reason"].str.contains("relative").all()
    warnings = [record.message for record in caplog.records if record.levelno == logging.WARNING]
    assert sum("relative to the other rows" in message for message in warnings) == 2


@pytest.mark.parametrize("n_rows", [2, 3])
def test_a_small_cohort_with_no_atlas_is_refused(n_rows):
    with pytest.raises(ValueError, match="too few to tell a gain"):
        run(noise(n_rows, [300, 300]))


def test_quality_says_why_and_no_evidence_is_not_diploid(normals):
    rng, linear = np.random.default_rng(0), np.exp2(normals.X) - 1
    shares = linear / linear.sum(axis=1, keepdims=True)
    normals.X = rng.poisson(shares * np.r_[3e7, 2e4, 3e7, 0, [3e7] * 10][:, None]).astype(np.float32)
    normals.X[0] = rng.permutation(normals.X[0])
    normals.X[2] *= np.exp2(rng.normal(0, 3.5, normals.n_vars))
    obs = vc.tl.call_aneuploid(normals, copy=True).obs
    assert list(obs["vcgh_quality"]) == ["failed", "poor", "poor", "failed"] + ["good"] * 10
    for reason, word in zip(obs["vcgh_quality_reason"], ["resemble", "reads", "noisy", "missing"], strict=False):
        assert word in reason
    assert list(obs["vcgh_ploidy"]) == ["undecided"] * 4 + ["diploid"] * 10


def test_a_bare_scan_after_the_papers_is_the_default_one(real):
    adata = vc.tl.lod_scan(vc.datasets.endometrial(), **NORMALS, **PAPER, copy=True)
    vc.tl.lod_scan(adata)
    pd.testing.assert_frame_equal(vc.get.lod(adata), vc.get.lod(real))
