import io
import itertools
import pickle
import random

import anndata as ad
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from scipy import sparse

import vcgh_tl as vc
from vcgh_tl.pl import _network

ODD_NAMES = [r"$\nosuch$", "_x"]


def planted():
    """Networks of 70 scattered genes, of 8 on chr2 (the last opposed), and of 2."""
    rng, index = np.random.default_rng(0), np.arange(300)
    calls = rng.integers(-1, 2, (60, 300)).astype(np.float32)
    for members in (index[::4][:70], index[65:95:4], [2, 299]):
        calls[:, members] = calls[:, [members[0]]]
    calls[:, 93] *= -1
    start = index % 50 * 3_000_000
    var = pd.DataFrame({"chromosome": index // 50 + 1, "start": start, "end": start + 1000}, [f"g{i}x" for i in index])
    var = var.rename(dict(zip(["g65x", "g69x"], ODD_NAMES, strict=True)))
    return ad.AnnData(calls, obs=pd.DataFrame(index=[f"s{i}" for i in range(60)]), var=var, layers={"calls": calls})


@pytest.fixture(scope="module")
def adata():
    adata = planted()
    vc.tl.relevance_networks(adata, calls="calls", threshold=0.5)
    vc.tl.chromosome_enrichment(adata, n_draws=500)
    return adata


@pytest.fixture(autouse=True)
def _close():
    yield
    plt.close("all")


def drawn(ax):
    ax.figure.savefig(io.BytesIO(), format="png")
    return ax


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def points(ax):
    return np.vstack([c.get_offsets() for c in ax.collections if isinstance(c, PathCollection)])


def edges(ax):
    return {c.get_label(): len(c.get_segments()) for c in ax.collections if isinstance(c, LineCollection)}


def test_distribution_holds_every_pair_and_marks_both_thresholds(adata):
    ax = drawn(vc.pl.mi_distribution(adata))
    assert [bars.get_data().values.sum() for bars in ax.patches] == pytest.approx([300 * 299 / 2] * 2)
    assert [bars.get_fill() for bars in ax.patches] == [False, True]
    assert ax.get_yscale() == "log"
    threshold, tmi = (line.get_xdata()[0] for line in ax.lines)
    assert 0 < tmi < threshold == 0.5
    observed = ax.patches[0].get_data()
    assert observed.values[observed.edges[:-1] > 0.5].sum() == len(vc.get.edges(adata))


@pytest.mark.parametrize(
    ("options", "start"),
    [({}, "Threshold (TMI)"), ({"fdr": 0.05}, "Lowest"), ({"threshold": 0.5, "n_permutations": 0}, "Threshold: 0.5")],
)
def test_distribution_names_its_threshold(options, start):
    adata = vc.tl.mutual_information(planted(), calls="calls", copy=True, **options)
    assert any(label.startswith(start) for label in legend(drawn(vc.pl.mi_distribution(adata))))


def test_network_tells_opposed_edges_apart_and_keeps_names_literal(adata):
    ax = drawn(vc.pl.network(adata, 2))
    assert edges(ax) == {"Alike": 21, "Opposed": 7}
    assert legend(ax) == ["2 (8)", "Alike calls", "Opposed calls"]
    assert {r"\$\nosuch\$", "_x"} <= {text.get_text() for text in ax.texts if text.get_visible()}


def test_two_genes_and_one(adata):
    assert legend(drawn(vc.pl.network(adata, 3))) == ["1 (1)", "6 (1)"]
    assert len(points(drawn(vc.pl.network(adata[:, :200].copy(), 3)))) == 1


def test_large_network_is_thinned_and_names_never_overlap(adata):
    ax = drawn(vc.pl.network(adata, labels=True, ax=Figure((4, 3)).subplots()))
    assert len(points(ax)) == 70
    assert f"2,415 edges ({edges(ax)['Alike']} drawn)" in ax.get_title("left")
    boxes = [text.get_window_extent() for text in ax.texts if text.get_visible()]
    assert 10 < len(boxes) <= 70
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_layout_depends_on_the_seed_alone(adata):
    state, first = random.getstate(), points(vc.pl.network(adata))
    np.testing.assert_array_equal(first, points(vc.pl.network(adata[:, ::-1].copy())))
    assert not np.allclose(first, points(vc.pl.network(adata, rng=1)))
    assert random.getstate() == state


def test_network_needs_no_positions(adata):
    bare = adata.copy()
    bare.var = bare.var.filter(like="vcgh")
    assert legend(vc.pl.network(bare, 3)) == ["unplaced (2)"]


def test_enrichment_marks_the_crowded_chromosome(adata):
    ax = drawn(vc.pl.enrichment(adata))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2 (8)", "1 (70)"]
    marks = {c.get_label(): c for c in ax.collections}
    assert marks["untested"].get_offsets().tolist() == [[1, 0]]
    assert marks["untested"].get_sizes().min() > marks["not enriched"].get_sizes().max()
    assert "0.05" in "".join(legend(ax))
    assert vc.pl.enrichment(adata, networks=[1]).get_title("left").startswith("1 of 2 networks enriched (1 drawn)")


def test_enrichment_of_gene_sets_by_arm():
    adata = vc.datasets.endometrial()
    vc.tl.chromosome_enrichment(adata, gene_sets={ODD_NAMES[0]: [f"HOXB{i}" for i in range(2, 9)]}, n_draws=500)
    ax = drawn(vc.pl.enrichment(adata, by="arm"))
    arms = [label.get_text().strip() for label in ax.get_xticklabels()]
    assert arms[:3] == ["1p", "1q", "2p"]
    assert [arms[int(x)] for x, _ in points(ax)] == ["17q"]
    assert legend(ax)[0] == "Tandem family"


def test_empty_results_say_so():
    adata = planted()
    vc.tl.relevance_networks(adata, calls="calls", threshold=1.0)
    vc.tl.chromosome_enrichment(adata)
    assert drawn(vc.pl.mi_distribution(adata)).get_title("left") == "No pair above the threshold"
    for plot in (vc.pl.network, vc.pl.enrichment):
        assert drawn(plot(adata)).texts[0].get_text().startswith("No network")
    adata.layers["calls"] = np.zeros(adata.shape)
    vc.tl.mutual_information(adata, calls="calls")
    assert drawn(vc.pl.mi_distribution(adata)).texts[0].get_text().startswith("No pairs")


def test_unknown_names_are_refused(adata):
    with pytest.raises(KeyError, match="networks"):
        vc.pl.network(adata, 99)
    with pytest.raises(KeyError, match="genes of this network"):
        vc.pl.network(adata, labels=["g1x"])
    with pytest.raises(KeyError, match="tested networks"):
        vc.pl.enrichment(adata, networks=3)


@pytest.mark.parametrize("name", ["mi_distribution", "network", "enrichment"])
def test_plots_draw_on_given_axes_and_change_nothing(adata, name):
    before, style, ax = pickle.dumps(adata), dict(mpl.rcParams), Figure().subplots()
    assert getattr(vc.pl, name)(adata, ax=ax) is ax
    assert not plt.get_fignums()
    assert pickle.dumps(adata) == before
    assert dict(mpl.rcParams) == style


def test_distribution_says_when_genes_were_dropped(adata):
    assert "remaining" not in vc.pl.mi_distribution(adata).get_title("left")
    assert vc.pl.mi_distribution(adata[:, :200].copy()).get_title("left").endswith("among the remaining genes")


def test_thinning_keeps_a_network_in_one_piece():
    tight = np.kron(np.eye(2), np.ones((5, 5))) - np.eye(10)
    tight[0, 9] = tight[9, 0] = 0.1
    assert _network._thinned(sparse.csr_array(tight), 2).toarray()[0, 9] == 0.1
