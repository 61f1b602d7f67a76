"""Each cell's own LOD tracks, at the loci."""

from dataclasses import dataclass

import numpy as np

from ..kernels import Array
from ..layout import fixed_windows
from ..runs import Runs
from ..segment.evidence import Evidence
from ..segment.lod import Counts, WindowScan, ratio_lods
from ..segment.scan import Background, call_lods
from .clones import cell_variances


@dataclass(frozen=True)
class CellScan:
    """Scores cells in sliding windows of `width` loci or, if that is None, in the windows of their groups.

    `starts` and `levels` are groups x loci: whether a window starts there, and its log2 ratio. With a `background` the
    cells' calls are the evidence, and otherwise their ratios, of which a typical cell's have `precision`.
    """

    chromosome_edges: Array
    width: int | None
    starts: Array
    levels: Array
    background: Background | None
    precision: Array

    def __call__(self, ratios: Array, calls: Array, groups: Array, gain: Array, loss: Array) -> None:
        """Write the LOD tracks of cells x loci."""
        runs = Runs.tiling(self.starts[groups])
        if self.background is None:
            evidence = Evidence(ratios, self.precision / cell_variances(ratios, self.precision)[:, None])
            if self.width is not None:
                gain[:], loss[:] = ratio_lods(evidence.sliding(self.chromosome_edges, self.width))
                return
            scores = ratio_lods(evidence.over(runs))
        else:
            counts = Counts.of(calls.astype(np.float32))
            if self.width is not None:
                windows = fixed_windows(self.chromosome_edges, self.width)
                rates = self.background.pooled_rates(*windows) if isinstance(self.background, Counts) else None
                for side, out in enumerate((gain, loss)):
                    WindowScan(*windows, rates)(counts, side, out)
                return
            scores = call_lods(counts, runs, self.levels[groups[runs.row], runs.first], self.background)
        runs.paint(scores[0], gain)
        runs.paint(scores[1], loss)
