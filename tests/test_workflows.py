"""Whole workflows give the same results, whatever the order, depth or history of their input."""

import tempfile
from functools import partial
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from helpers import NORMALS, agreement, reloaded
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import sparse

import vcgh_tl as vc

SCAN = [
    vc.pp.annotate_genes,
    partial(vc.pp.log_ratio, **NORMALS),
    vc.tl.ternarize,
    vc.tl.lod_scan,
    vc.tl.call_regions,
]
STEPS = {
    "bulk": [
        *SCAN,
        partial(vc.tl.common_regions, fdr=1, n_permutations=100),
        vc.tl.candidate_genes,
        partial(vc.tl.mutual_information, threshold=0.65, n_permutations=0),
        vc.tl.relevance_networks,
        partial(vc.tl.chromosome_enrichment, n_draws=200),
    ],
    "cells": [*SCAN, vc.tl.call_aneuploid, vc.tl.find_clones],
}
SEEDS = st.integers(1, 2**16)
# Each example is a whole analysis, and a smaller seed would explain no more.
few = settings(max_examples=3, phases=[Phase.generate])


def simulated(mode):
    if mode == "bulk":
        return vc.datasets.simulate(n_tumours=14, n_normals=4, n_genes=2500, event_sizes=[60, 120])
    return vc.datasets.simulate(
        mode="cells", n_tumours=160, n_normals=90, n_genes=5000, event_sizes=[250], clones=(0.6, 0.4), purity=1
    )


def run(adata, steps):
    for step in steps:
        step(adata)
    return adata


def tables(adata, mode):
    """The results, in an order that does not depend on the object's."""
    found = {"regions": vc.get.regions(adata).sort_values(["sample", "Chromosome", "Start"], ignore_index=True)}
    if mode == "cells":
        return found | {"clones": vc.get.clones(adata), "obs": adata.obs[["vcgh_ploidy", "vcgh_clone"]].sort_index()}
    return found | {
        "common regions": vc.get.common_regions(adata),
        "candidates": vc.get.candidate_genes(adata).drop(columns="rank").sort_values(["region", "gene"]),
        "networks": adata.var["vcgh_network"].dropna().sort_index().to_frame(),
        "enrichment": vc.get.enrichment(adata),
    }


def assert_same(found, expected):
    for name, table in expected.items():
        assert len(table), f"no {name} to compare"
        first, second = (
            each.reset_index(drop=True).astype(dict.fromkeys(table.select_dtypes(exclude="number"), object))
            for each in (found[name], table)
        )
        pd.testing.assert_frame_equal(first, second, check_dtype=False, rtol=1e-3, atol=1e-4, obj=name)


@pytest.fixture(scope="module")
def analyses():
    return {mode: (data := simulated(mode), run(data.copy(), steps)) for mode, steps in STEPS.items()}


@pytest.mark.parametrize("mode", STEPS)
@pytest.mark.parametrize("axis", [0, 1], ids=["rows", "genes"])
@few
@given(seed=SEEDS)
def test_order_does_not_matter(analyses, mode, axis, seed):
    data, done = analyses[mode]
    order = np.random.default_rng(seed).permutation(data.shape[axis])
    shuffled = (data[:, order] if axis else data[order]).copy()
    assert_same(tables(run(shuffled, STEPS[mode]), mode), tables(done, mode))


@few
@given(row=st.integers(0, 17), factor=st.sampled_from([0.3, 3, 10]))
def test_a_samples_depth_does_not_matter(analyses, row, factor):
    data = analyses["bulk"][0].copy()
    data.X = np.exp2(data.X)
    deeper = data.copy()
    deeper.X[row] *= factor
    assert_same(*(tables(run(each, STEPS["bulk"]), "bulk") for each in (deeper, data)))


@few
@given(row=st.integers(0, 17), shift=st.sampled_from([-1, 1.5, 3]))
def test_a_samples_depth_hardly_matters_in_logs(analyses, row, shift):
    """Logs are not centred before the expressed genes are chosen, so a few genes may come or go."""
    data, done = analyses["bulk"]
    deeper = data.copy()
    deeper.X[row] += shift
    assert agreement(run(deeper, SCAN), done) > 0.999


@few
@given(seed=SEEDS)
def test_the_depth_of_cells_hardly_matters(analyses, seed):
    """Cells are weighted by their depth, so a limit may move by a few genes."""
    data, done = analyses["cells"]
    deeper = data.copy()
    factors = np.where(np.random.default_rng(seed).random(data.n_obs) < 0.1, 2, 1).astype(np.float32)
    deeper.X = sparse.csr_matrix(data.X.multiply(factors[:, None]))
    run(deeper, STEPS["cells"])
    assert agreement(deeper, done) > 0.9
    assert (deeper.obs["vcgh_ploidy"] == done.obs["vcgh_ploidy"]).mean() > 0.98


@pytest.mark.parametrize("mode", STEPS)
def test_saving_between_every_two_steps_changes_nothing(analyses, mode, tmp_path):
    adata = analyses[mode][0].copy()
    for step in STEPS[mode]:
        adata = reloaded(run(adata, [step]), tmp_path)
    assert_same(tables(adata, mode), tables(analyses[mode][1], mode))


@pytest.mark.parametrize("mode", STEPS)
@few
@given(data=st.data())
def test_shuffling_and_saving_between_any_two_steps_changes_nothing(analyses, mode, data):
    steps, random = STEPS[mode], np.random.default_rng(data.draw(SEEDS))
    cut = data.draw(st.integers(2, len(steps) - 1))
    adata = run(analyses[mode][0].copy(), steps[:cut])
    adata = adata[random.permutation(adata.n_obs)][:, random.permutation(adata.n_vars)].copy()
    with tempfile.TemporaryDirectory() as folder:
        adata = reloaded(adata, Path(folder))
    assert_same(tables(run(adata, steps[cut:]), mode), tables(analyses[mode][1], mode))


@pytest.fixture
def bulk(analyses):
    adata = analyses["bulk"][1].copy()
    adata.obs["pair"] = np.arange(adata.n_obs) // 2
    adata.layers["mine"] = np.sign(np.round(2 * adata.layers["dna"]))
    return adata


@pytest.fixture
def cells(analyses):
    return analyses["cells"][1].copy()


@pytest.mark.parametrize("step", [vc.tl.call_regions, vc.tl.candidate_genes, vc.tl.find_clones])
def test_later_steps_notice_relabelled_references(bulk, step):
    bulk.obs.loc["normal_1", "tissue"] = "tumour"
    step(bulk)
    assert bulk.obs["vcgh_reference"].sum() == 3


@pytest.mark.parametrize("calls", [None, "mine"])
def test_later_steps_notice_relabelled_groups_but_not_fewer_rows(bulk, calls):
    vc.tl.lod_scan(bulk, groupby="pair", calls=calls)
    fewer = vc.tl.call_regions(bulk[3:], copy=True)
    assert len(fewer.uns["vcgh"]["groups"]) == 9
    bulk.obs["pair"] = bulk.obs["pair"].replace(1, 0)
    vc.tl.call_regions(bulk)
    assert len(bulk.uns["vcgh"]["groups"]) == 8


def test_a_scan_of_own_calls_keeps_its_groups_and_references(bulk):
    vc.tl.lod_scan(bulk, calls="mine", groupby="pair", chromosomes=[1, 2], key="own", **NORMALS)
    vc.tl.call_regions(bulk, window=20, key="own")
    groups = bulk.uns["own"]["groups"]
    assert (len(groups), groups["reference"].sum(), bulk.uns["own"]["genes"]["Chromosome"].nunique()) == (9, 2, 2)
    vc.tl.call_regions(bulk, reference_key=None, key="own")
    assert not bulk.uns["own"]["groups"]["reference"].any()


def test_clones_keep_the_settings_of_the_ploidy_calls(bulk):
    vc.tl.call_aneuploid(bulk, min_altered=0.9)
    vc.tl.find_clones(bulk, window=20)
    assert set(bulk.obs["vcgh_ploidy"]) == {"diploid"}


def test_ternarize_keeps_the_groups_that_cells_were_pooled_by(cells):
    vc.pp.log_ratio(cells, groupby="cell_type", **NORMALS)
    vc.tl.ternarize(cells)
    assert set(cells.obs["vcgh_pool"]) == set(cells.obs["cell_type"])
    vc.tl.lod_scan(cells, groupby=None)
    assert "myeloid" not in set(cells.obs["vcgh_group"])


def test_cells_combine_with_dna_straight_after_the_scan(cells):
    vc.tl.lod_scan(cells)
    dna = cells.varm["dna"].T.reindex(cells.obs["clone"].astype(object)).fillna(0)
    cells.layers["dna"] = dna.to_numpy(np.float32)
    vc.tl.combine_dna(cells, dna="dna")
    assert np.nanmean(vc.get.posterior(cells).to_numpy()[cells.layers["dna"] > 0.5]) > 0.3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"groupby": "vcgh_group"}, ValueError, "Copy it to another column"),
        ({"groupby": ["pair", "tissue"]}, TypeError, "one column of `obs`"),
        ({"rng": -1}, ValueError, "rng must be"),
        ({"rng": 2**70}, ValueError, "rng must be"),
    ],
)
def test_options_that_cannot_work_are_named(bulk, options, error, message):
    with pytest.raises(error, match=message):
        vc.tl.lod_scan(bulk, **options)


def test_lost_positions_are_named(bulk):
    del bulk.var["Start"]
    with pytest.raises(KeyError, match="annotate_genes"):
        vc.get.lod(bulk)


def test_a_view_of_a_backed_file_needs_a_copy(analyses, tmp_path):
    analyses["bulk"][0].write_h5ad(tmp_path / "bulk.h5ad")
    backed = ad.read_h5ad(tmp_path / "bulk.h5ad", backed="r")
    with pytest.raises(ValueError, match="copy=True"):
        vc.tl.call_regions(backed[:12])
    assert len(vc.get.regions(vc.tl.call_regions(backed[:12], copy=True)))
    backed.file.close()
