import matplotlib
import pytest
from helpers import NORMALS
from hypothesis import settings

import vcgh_tl as vc

matplotlib.use("Agg")
# The first example may wait for the compiler.
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def _cohort():
    return vc.datasets.simulate(n_tumours=16, n_normals=4, n_genes=6000, event_sizes=[100, 300])


@pytest.fixture
def cohort(_cohort):
    return _cohort.copy()


@pytest.fixture(scope="session")
def _called(_cohort):
    return vc.tl.call_regions(_cohort, **NORMALS, copy=True)


@pytest.fixture
def called(_called):
    return _called.copy()


@pytest.fixture(scope="session")
def _real():
    return vc.tl.call_regions(vc.datasets.endometrial(), **NORMALS, copy=True)


@pytest.fixture
def real(_real):
    return _real.copy()


@pytest.fixture(scope="session")
def _normals():
    adata = vc.datasets.endometrial()
    return adata[adata.obs["tissue"] == "normal"].copy()


@pytest.fixture
def normals(_normals):
    """Real, diploid samples."""
    return _normals.copy()
