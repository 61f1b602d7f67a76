"""Saving a fitted model."""

from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as DecompressionError

import numpy as np
from anndata import AnnData

from .. import get
from .._core.model.model import Model
from ._atomic import replacing

_FORMAT = 1


def write_model(model: Model | AnnData, path: str | PathLike[str], *, key: str = "vcgh") -> None:
    """Save a model, as numpy's `.npz` with no pickled object in it.

    Parameters
    ----------
    model
        The result of :func:`~vcgh_tl.get.model`, or analysed data whose model to save.
    path
        The file, of any name. It is replaced only once the new one is whole.
    key
        The name of the analysis, if `model` is data.

    Examples
    --------
    >>> import tempfile
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.pp.log_ratio(adata)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     vc.io.write_model(vc.get.model(adata), f"{folder}/lab.npz")
    """
    model = get.model(model, key=key) if isinstance(model, AnnData) else model
    if not isinstance(model, Model):
        raise TypeError(f"write_model takes the result of `get.model` and then a path, not {type(model).__name__}.")
    parts: dict[str, Any] = model.to_arrays() | {"genes": model.genes.astype(str), "vcgh_model": _FORMAT}
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **parts)


def read_model(path: str | PathLike[str]) -> Model:
    """Read a model of :func:`write_model`.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    Model
        To pass as `model=`.

    Examples
    --------
    >>> import tempfile
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> vc.pp.log_ratio(adata)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     vc.io.write_model(adata, f"{folder}/lab.npz")
    ...     vc.io.read_model(f"{folder}/lab.npz") == vc.get.model(adata)
    True
    """
    path = Path(path).expanduser()
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as parts:
                if (version := int(parts["vcgh_model"])) <= _FORMAT:
                    return Model.from_arrays(parts)
        except (BadZipFile, DecompressionError, KeyError, ValueError) as error:
            raise ValueError(f"{path.name} is not a whole model file, as `io.write_model` writes them.") from error
    raise ValueError(f"{path.name} is a model of format {version}, from a later release. Upgrade vcgh_tl to read it.")
