"""GCT files."""

import re
from itertools import islice
from os import PathLike
from pathlib import Path

import pandas as pd
from anndata import AnnData

from ._matrix import annotations, split, to_anndata, whole_rows
from ._platform import name_probes, read_platform
from ._sample_sheet import add_samples
from ._text import find_format, open_text, read_table

_UNKNOWN = ["-666", "-666.0"]


def read_gct(
    path: str | PathLike[str],
    *,
    samples: str | PathLike[str] | pd.DataFrame | None = None,
    platform: str | PathLike[str] | None = None,
) -> AnnData:
    r"""Read a GCT file of version 1.2 or 1.3, as GenePattern, GSEA, GTEx and Morpheus write them.

    Parameters
    ----------
    path
        The file, which is read through gzip if its name ends in `.gz`.
    samples
        A sample sheet, as for :func:`read_table`.
    platform
        A GEO platform table or a `.chip` file that names the genes of the probes, as for :func:`read_geo`.

    Returns
    -------
    AnnData
        Samples x genes, as float32. The descriptions or row metadata are in `var` and the column metadata in `obs`,
        where `na` and `-666` are missing values.

    Raises
    ------
    ValueError
        If the table is not of the size that the file states, or holds a wrong value.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import vcgh_tl as vc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "expression.gct")
    ...     _ = path.write_text("#1.3\n1\t2\t0\t1\nid\tA\tB\ntissue\ttumour\tnormal\nMYC\t9.5\t7\n")
    ...     adata = vc.io.read_gct(path)
    >>> adata.obs["tissue"].tolist()
    ['tumour', 'normal']
    """
    path = Path(path).expanduser()
    line, (n_genes, n_samples, n_notes, n_traits) = _sizes(path)
    form = find_format(path, skip=line, exact=True)
    header = form.first_row
    width = 1 + n_notes + n_samples
    if len(header) < width or any(header[width:]) or not header[width - 1]:
        problem = f"as its number of columns, but line {line} makes it {width}. Correct the sizes or the header."
        raise form.error(form.first_line, max((i + 1 for i, name in enumerate(header) if name), default=0), problem)
    traits = read_table(form, text=range(len(header)), n_rows=n_traits) if n_traits else None
    skip = 0 if traits is None or traits.empty else traits.index[-1] - form.first_line
    table = whole_rows(read_table(form, text=range(1 + n_notes), skip=skip), form)
    if len(table) != n_genes:
        problem = f"as the number of genes, but there are {len(table)}. Fetch the file again, or correct the number."
        raise form.error(line, n_genes, problem)
    adata = to_anndata(split(table, form, range(1, 1 + n_notes), find_notes=False), form, unknown=_UNKNOWN)
    if traits is not None:
        cells = traits.iloc[:, 1 + n_notes : width].set_axis(traits[0].tolist()).T
        adata.obs = annotations(cells, form, _UNKNOWN).set_axis(adata.obs_names)
    if platform is not None:
        name_probes(adata, read_platform(platform), platform)
    if samples is not None:
        add_samples(adata, samples)
    return adata


def _sizes(path: Path) -> tuple[int, list[int]]:
    """The line that gives the sizes, and the numbers of genes, samples, row metadata and column metadata."""
    with open_text(path) as file:
        rows = ((n, re.findall(r'[^\s,;"]+', line)) for n, line in enumerate(file, start=1))
        found = list(islice(((n, cells) for n, cells in rows if cells), 2))
    (first, version), (second, sizes) = [*found, (1, []), (2, [])][:2]
    if version not in (["#1.2"], ["#1.3"]):
        raise ValueError(
            f"Line {first} of {path.name} has {' '.join(version)[:40]!r}, but a GCT file starts with #1.2 or #1.3. "
            "Read a plain table with `io.read_table`."
        )
    expected = 2 if version == ["#1.2"] else 4
    if len(sizes) != expected or not all(re.fullmatch("[0-9]{1,9}", size) for size in sizes):
        raise ValueError(
            f"Line {second} of {path.name} has {sizes[:5]}, not the table's size. Write {expected} whole numbers, "
            "the first two for the genes and the samples."
        )
    return second, [*map(int, sizes), 1, 0][:4]
