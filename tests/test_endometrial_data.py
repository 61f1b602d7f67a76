from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from vcgh_tl.datasets import endometrial
from vcgh_tl.pp import annotate_genes


@pytest.fixture(scope="module")
def cohort():
    return endometrial()


def test_contents(cohort):
    assert cohort.obs["tissue"].value_counts().to_dict() == {"tumour": 95, "normal": 14}
    assert cohort.var_names.is_unique
    assert cohort.X.dtype == cohort.layers["dna"].dtype == np.float32
    assert np.isfinite(cohort.X).all()
    assert cohort["S001", "A1BG"].X.item() == pytest.approx(4.02)


def test_dna_is_unknown_only_for_normals_and_the_broken_row(cohort):
    unknown = np.isnan(cohort.layers["dna"]).all(axis=1)
    np.testing.assert_array_equal(unknown, (cohort.obs["tissue"] == "normal") | (cohort.obs_names == "S090"))
    assert np.nanmax(np.abs(cohort.layers["dna"])) < 5


def test_expression_follows_dna_on_1q(cohort):
    adata = annotate_genes(cohort, copy=True)
    assert adata.var["Chromosome"].notna().mean() > 0.97
    arm = adata[:, (adata.var["arm"] == "1q").to_numpy()]
    assert pd.DataFrame(arm.X).mean(axis=1).corr(pd.DataFrame(arm.layers["dna"]).mean(axis=1)) > 0.7


def test_each_call_gives_a_new_object(cohort):
    endometrial().X[:] = 0
    np.testing.assert_array_equal(endometrial().X, cohort.X)


def test_size():
    assert len((files("vcgh_tl.datasets") / "data" / "endometrial.npz").read_bytes()) <= 3_000_000
