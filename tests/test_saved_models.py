"""A laboratory fits once, and later samples stand alone."""

import numpy as np
import pandas as pd
import pytest
from helpers import median_correlation, noise, reloaded

import vcgh_tl as vc
from vcgh_tl import _genome
from vcgh_tl.__main__ import main


@pytest.fixture(scope="module")
def model():
    return vc.get.model(vc.pp.log_ratio(vc.datasets.endometrial()[:60].copy(), copy=True))


@pytest.fixture
def later():
    return vc.datasets.endometrial()[60:].copy()


@pytest.mark.parametrize("saved", [True, False], ids=["saved", "atlas"])
def test_a_sample_gets_the_same_result_alone_as_in_any_batch(model, later, saved):
    options = {"model": model} if saved else {"adapt": False}
    batch = vc.tl.call_regions(later, **options, copy=True)
    name = batch.obs["vcgh_fraction_altered"].idxmax()
    for names in ([name], [*later.obs_names.drop(name)[:4], name]):
        few = vc.tl.call_regions(later[names].copy(), **options, copy=True)
        for get in (vc.get.regions, vc.get.copy_number, vc.get.lod):
            pd.testing.assert_frame_equal(get(few, samples=name), get(batch, samples=name), check_exact=True)


def test_it_serves_as_well_as_a_new_fit(model, later):
    saved, refit = (median_correlation(vc.tl.lod_scan(later, model=each, copy=True)) for each in (model, "atlas"))
    assert saved > refit - 0.015


def test_it_is_keyed_by_gene_whatever_the_identifiers(model, later):
    expected = vc.get.copy_number(vc.tl.lod_scan(later[:2].copy(), model=model, copy=True))
    rows = _genome.match_genes(later.var_names, "GRCh38")
    kept = np.flatnonzero((rows >= 0) & ~pd.Index(rows).duplicated())[::-1]
    adata = later[:2, kept].copy()
    adata.var_names = _genome.gene_table("GRCh38")["ensembl"].to_numpy(object)[rows[kept]]
    vc.tl.lod_scan(adata, model=model)
    assert np.nanmean(np.abs(vc.get.copy_number(adata).to_numpy() - expected.iloc[:, kept].to_numpy())) < 0.005


def test_it_is_inherited_saved_and_refined_on_request(model, later, tmp_path):
    adata = reloaded(vc.pp.log_ratio(later[:8].copy(), model=model, copy=True), tmp_path)
    vc.tl.call_regions(adata, model=model)
    vc.tl.lod_scan(adata, chromosomes=["chr1", "chr2", "chr3"])
    assert vc.get.model(adata) == model
    vc.tl.lod_scan(adata, adapt=True)
    assert vc.get.model(adata).n_samples == 8


def test_the_file_holds_plain_arrays_and_no_sample(model, tmp_path):
    vc.io.write_model(model, tmp_path / "lab.model")
    assert vc.io.read_model(tmp_path / "lab.model") == model
    with np.load(tmp_path / "lab.model", allow_pickle=False) as parts:
        assert all(60 not in parts[name].shape for name in parts)
    assert len(model.patterns) <= 30


def test_a_model_of_another_species_serves_its_single_samples():
    adata = noise(13, [300] * 5)
    adata.X[-1, :300] += 0.6
    model = vc.get.model(vc.pp.log_ratio(adata[:12].copy(), copy=True))
    regions = vc.get.regions(vc.tl.call_regions(adata[12:].copy(), model=model, copy=True))
    assert regions[["Chromosome", "state"]].to_numpy().tolist() == [["chr1", "gain"]]


def test_mistakes_are_named(model, later, tmp_path):
    with pytest.raises(ValueError, match="only 0 of the genes"):
        vc.tl.lod_scan(noise(5, [300, 300]), model=model)
    with pytest.raises(ValueError, match="log ratios"):
        vc.tl.lod_scan(later, model=model, scale="log_ratio")
    with pytest.raises(ValueError, match="read_model"):
        vc.tl.lod_scan(later, model="lab.npz")
    with pytest.raises(ValueError, match="adapt=False needs a model"):
        vc.tl.lod_scan(later, model=None, adapt=False)
    with pytest.raises(ValueError, match="4 or more"):
        vc.get.model(vc.pp.log_ratio(later[:3].copy(), copy=True))
    vc.io.write_model(model, path := tmp_path / "lab.npz")
    for content in (path.read_bytes()[:5000], b"gene\tvalue\n"):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a whole model file"):
            vc.io.read_model(path)


def test_the_command_writes_a_model_and_takes_it(later, tmp_path):
    later[:6].write_h5ad(tmp_path / "first.h5ad")
    later[6:7].write_h5ad(tmp_path / "next.h5ad")
    assert main(["run", str(tmp_path / "first.h5ad"), "--out", str(tmp_path / "a")]) == 0
    saved = tmp_path / "a" / "model.npz"
    assert main(["run", str(tmp_path / "next.h5ad"), "--model", str(saved), "--out", str(tmp_path / "b")]) == 0
    assert "a saved one" in (tmp_path / "b" / "report.html").read_text(encoding="utf-8")


def test_the_command_says_when_the_result_is_relative(tmp_path, capsys):
    noise(5, [300, 300]).write_h5ad(tmp_path / "fly.h5ad")
    assert main(["run", str(tmp_path / "fly.h5ad"), "--out", str(tmp_path / "out")]) == 0
    assert "relative to the other rows" in capsys.readouterr().out
