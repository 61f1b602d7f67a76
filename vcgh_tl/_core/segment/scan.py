"""The scan of a block of rows: LOD tracks, a copy-number track, and the windows that may be regions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..layout import Layout, fixed_windows
from ..model.gene_model import GeneModel
from ..runs import Runs
from .evidence import row_evidence
from .lod import Counts, WindowScan, lod
from .segments import NEUTRAL, best_partition, copy_number_track
from .significance import window_z

NOTABLE_LOD = 3.0


class Windows(NamedTuple):
    """Runs of genes, from `first` to before `stop`. `z` is that of the bins that hold their evidence."""

    row: Array
    first: Array
    stop: Array
    sign: Array
    level: Array
    lod: Array
    z: Array
    first_bin: Array
    stop_bin: Array


@dataclass(frozen=True)
class Scan:
    """`width` is None for adaptive windows. `background` is "genome", "neutral" or the references' counts."""

    genes: GeneModel
    layout: Layout
    width: int | None
    background: str | Counts
    penalty: float  # for each cut between adaptive windows

    def __call__(self, ratios: Array, calls: Array, gain: Array, loss: Array) -> tuple[Array, Windows]:
        """Write the LOD tracks of rows x genes. Returns the log2 track by bin, and the windows."""
        counts = Counts.of(calls)
        if self.width is None:
            return self._adaptive(ratios, counts, gain, loss)
        return self._fixed(ratios, counts, gain, loss)

    @cached_property
    def _sliding(self) -> tuple[Array, Array, WindowScan]:
        first, stop = fixed_windows(self.layout.chromosome_edges, self.width or 1)
        rates = self.background.pooled_rates(first, stop) if isinstance(self.background, Counts) else None
        return first, stop, WindowScan(first, stop, rates)

    def _adaptive(self, ratios: Array, counts: Counts, gain: Array, loss: Array) -> tuple[Array, Windows]:
        track, means, precisions = copy_number_track(ratios, self.genes, self.layout)
        segments = best_partition(track, means, precisions, self.layout, self.penalty)
        row, first_bin, stop_bin = segments
        first, stop = self.layout.bin_edges[first_bin], self.layout.bin_edges[stop_bin]
        level = segments.sums(track) / (stop_bin - first_bin)
        scores = window_lods(counts, row, first, stop, level, self.background)
        gain[:], loss[:] = (np.repeat(side, stop - first).reshape(ratios.shape) for side in scores)
        sign = np.sign(level).astype(np.int8)
        z = window_z(means, precisions, segments)
        return track, Windows(
            row, first, stop, sign, level, np.where(sign > 0, scores[0], scores[1]), z, first_bin, stop_bin
        )

    def _fixed(self, ratios: Array, counts: Counts, gain: Array, loss: Array) -> tuple[Array, Windows]:
        window_first, window_stop, scan = self._sliding
        scan(counts, 0, gain)
        scan(counts, 1, loss)
        flat = np.zeros((len(ratios), self.layout.n_bins), np.float32)
        means, precisions = row_evidence(ratios, flat, self.genes, self.layout)

        places = np.flatnonzero((gain >= NOTABLE_LOD) | (loss >= NOTABLE_LOD))
        rows, genes = np.divmod(places, self.layout.n_genes)
        up, down = gain[rows, genes], loss[rows, genes]
        signs = np.where(up >= down, 1, -1).astype(np.int8)
        opens = (np.diff(places, prepend=-2) > 1) | (np.diff(signs, prepend=0) != 0)
        starts = np.flatnonzero(opens | np.isin(genes, self.layout.chromosome_edges))
        row, first, sign = rows[starts], genes[starts], signs[starts]
        stop = first + np.diff(starts, append=len(places))
        peak = np.maximum.reduceat(np.maximum(up, down), starts)

        values = ratios[rows, genes]
        with np.errstate(invalid="ignore"):
            level = np.add.reduceat(np.nan_to_num(values), starts) / np.add.reduceat(np.isfinite(values) * 1, starts)
        bins = self.layout.bin_of_gene.astype(np.int64)
        first_bin, stop_bin = bins[window_first[first]], bins[window_stop[stop - 1] - 1] + 1
        z = sign * window_z(means, precisions, Runs(row, first_bin, stop_bin))
        return means, Windows(row, first, stop, sign, level, peak, np.maximum(z, 0), first_bin, stop_bin)


def window_lods(counts: Counts, row: Array, first: Array, stop: Array, level: Array, background: str | Counts) -> Array:
    """The gain and loss LOD (2 x windows) of windows that tile each row."""
    inside = counts.within(row, first, stop)
    if isinstance(background, Counts):
        rates = background.pooled_rates(first, stop)
    elif background == "genome":
        rates = counts.genome_rates()[:, row]
    else:
        neutral = np.stack([np.bincount(row, count * (np.abs(level) < NEUTRAL)) for count in inside])
        rates = ((neutral[:2] + 1) / (neutral[2] + 2))[:, row]
    return lod(inside[:2], inside[2], rates)
