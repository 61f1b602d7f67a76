"""`io.read_table` against plain `pandas.read_csv`, on 1,000 samples x 20,000 genes written both ways round."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import seconds

import vcgh_tl as vc
from vcgh_tl import _genome

READERS = {"pandas": lambda path: pd.read_csv(path, index_col=0), "read_table": vc.io.read_table}


def write(path, header, names, values):
    cells = np.array([f"{n / 1000:.3f}" for n in range(15_000)], object)
    with path.open("w") as file:
        print("", *header, sep=",", file=file)
        for name, row in zip(names, values, strict=True):
            file.write(f"{name},{','.join(cells[row])}\n")


def timed(reader, path):
    """The best wall time and CPU time."""
    cpu = []

    def run(path):
        started = time.process_time()
        reader(path)
        cpu.append(time.process_time() - started)

    return seconds(run, lambda: path, repeats=2), min(cpu[1:])


if __name__ == "__main__":
    genes = _genome.gene_table("GRCh38")["symbol"].drop_duplicates().sample(20_000, random_state=0).tolist()
    samples = [f"sample_{n}" for n in range(1000)]
    values = np.random.default_rng(0).integers(15_000, size=(20_000, 1000))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for label, table in {"rows": (samples, genes, values), "columns": (genes, samples, values.T)}.items():
            write(path, *table)
            plain, ours = (timed(reader, path) for reader in READERS.values())
            for clock, theirs, own in zip(("wall", "CPU"), plain, ours, strict=True):
                print(f"genes in {label}, {clock}: pandas {theirs:.2f} s, read_table {own:.2f} s, {own / theirs:.2f}x")
