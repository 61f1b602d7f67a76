"""What a new process pays: the import, and the first scan with and without compiled code in the cache."""

import os
import subprocess
import sys
import tempfile

IMPORT = "import anndata, time; t = time.perf_counter(); import vcgh_tl; print(time.perf_counter() - t)"
SCAN = """
import time, vcgh_tl as vc
adata = vc.datasets.{}()
t = time.perf_counter()
vc.tl.lod_scan(adata)
vc.tl.call_regions(adata)
print(time.perf_counter() - t)
"""


def seconds(code, **environment):
    return float(
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True
        ).stdout
    )


if __name__ == "__main__":
    print(f"import vcgh_tl after anndata: {seconds(IMPORT):.3f} s")
    for dataset in ("endometrial", "oligodendroglioma"):
        with tempfile.TemporaryDirectory() as cache:
            first, later = (seconds(SCAN.format(dataset), NUMBA_CACHE_DIR=cache) for _ in range(2))
        print(f"{dataset}: first scan {first:.1f} s, in a later process {later:.1f} s ({first / later:.1f}x)")
