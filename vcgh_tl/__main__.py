"""The command line."""

import argparse
from pathlib import Path

from . import datasets, get, pl, tl


def main() -> None:
    """Run the main job on the bundled cohort."""
    parser = argparse.ArgumentParser(prog="vcgh-tl")
    parser.add_argument("command", choices=["demo"])
    parser.add_argument("--out", type=Path, required=True)
    out = parser.parse_args().out
    adata = datasets.endometrial()
    tl.call_regions(adata, reference_key="tissue", reference_cat="normal")
    out.mkdir(parents=True, exist_ok=True)
    get.regions(adata).to_csv(out / "regions.tsv", sep="\t", index=False)
    pl.heatmap(adata, groupby="subtype").figure.savefig(out / "heatmap.png", dpi=150)  # type: ignore[union-attr]


if __name__ == "__main__":
    main()
