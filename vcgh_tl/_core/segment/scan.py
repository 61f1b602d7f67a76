"""The scan of a block of rows: LOD tracks, a copy-number track, and the windows that may be regions.

A window's LOD is the log10 likelihood ratio, against neutral, of the evidence that decides: each gene's ratio or, if
the user chose them, the ternary calls. Its p-value comes from that LOD.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..layout import Layout, fixed_windows
from ..runs import Runs
from . import hmm
from .evidence import Evidence, GeneModel, call_evidence, ratio_evidence
from .focal import FocalEvents, focal_events, without
from .lod import Counts, WindowScan, lod, ratio_lods, z_of
from .partition import NEUTRAL, best_partition
from .significance import Null

NOTABLE_LOD = 3.0
Background = str | Counts  # "genome", "neutral", or the references' calls


class Windows(NamedTuple):
    """Runs of genes, from `first` to before `stop`. Their log2 `level` lies within `margin`, at 95% confidence."""

    row: Array
    first: Array
    stop: Array
    sign: Array
    level: Array
    margin: Array
    lod: Array
    pvalue: Array


@dataclass(frozen=True)
class Scan:
    """`width` is None for adaptive windows. With a `background`, the calls are the evidence, and else the ratios."""

    genes: GeneModel
    layout: Layout
    null: Null
    width: int | None
    background: Background | None
    penalty: float  # for each cut between adaptive windows
    finds_focal: bool = False  # for the ratios' adaptive windows

    def __call__(
        self, ratios: Array, calls: Array | None, gain: Array, loss: Array
    ) -> tuple[Array, Windows, FocalEvents]:
        """Write the LOD tracks of rows x genes. Returns the log2 track by bin, the windows, and the focal events."""
        if self.width is not None:
            return *self._fixed(ratios, calls, gain, loss), FocalEvents.none()
        if not self.finds_focal:
            return *self._adaptive(ratios, calls, *self._segment(ratios, calls), gain, loss), FocalEvents.none()
        events = FocalEvents.none()

        def read(track: Array | None) -> Evidence:
            # The first pass shows the surroundings of focal events. The second is of those surroundings alone.
            nonlocal events
            if track is not None:
                events = focal_events(ratios, track, self.genes, self.layout)
            return ratio_evidence(without(ratios, events), track, self.genes, self.layout)

        found = self._adaptive(ratios, None, *hmm.segment(read, self.layout, self.null.inflation), gain, loss)
        _paint(events.runs, ratio_lods(events.evidence), gain, loss)
        return *found, events

    def with_null_of(self, ratios: Array, calls: Array | None) -> "Scan":
        """The scan, with the co-expression that some rows show."""
        track, evidence = self._segment(ratios, calls)
        return replace(self, null=self.null.updated(evidence, track, self.layout))

    def _segment(self, ratios: Array, calls: Array | None) -> tuple[Array, Evidence]:
        if calls is None:
            read = partial(ratio_evidence, ratios, genes=self.genes, layout=self.layout)
            return hmm.segment(read, self.layout, self.null.inflation)
        evidence = call_evidence(calls, self.layout)
        return hmm.segment(lambda _: evidence, self.layout, self.null.inflation)

    def _adaptive(
        self, ratios: Array, calls: Array | None, track: Array, evidence: Evidence, gain: Array, loss: Array
    ) -> tuple[Array, Windows]:
        bins = best_partition(track, evidence, self.layout, self.penalty * self.null.inflation)
        runs = Runs(bins.row, self.layout.bin_edges[bins.first], self.layout.bin_edges[bins.stop])
        level = bins.sums(track) / bins.lengths
        sign = np.sign(level).astype(np.int8)
        if calls is None or self.background is None:
            scores = ratio_lods(evidence.over(bins))
        else:
            scores = call_lods(Counts.of(calls), runs, level, self.background)
            track, evidence = self._segment(ratios, None)
            level = bins.sums(track) / bins.lengths
        _paint(runs, scores, gain, loss)
        own = np.where(sign > 0, scores[0], scores[1])
        margin = self.null.margins(evidence.over(bins).precisions, runs.first, runs.stop)
        return track, Windows(*runs, sign, level, margin, own, self.null.pvalues(z_of(own), *runs[1:], self.layout))

    @cached_property
    def _sliding(self) -> tuple[Array, Array, WindowScan]:
        first, stop = fixed_windows(self.layout.chromosome_edges, self.width or 1)
        rates = self.background.pooled_rates(first, stop) if isinstance(self.background, Counts) else None
        return first, stop, WindowScan(first, stop, rates)

    @cached_property
    def _by_gene(self) -> Layout:
        return replace(self.layout, most_per_bin=1)

    def _fixed(self, ratios: Array, calls: Array | None, gain: Array, loss: Array) -> tuple[Array, Windows]:
        layout, (window_first, window_stop, scan) = self.layout, self._sliding
        if calls is None:
            track, evidence = self._segment(ratios, None)
            by_gene = ratio_evidence(ratios, track.take(layout.bin_of_gene, axis=1), self.genes, self._by_gene)
            gain[:], loss[:] = ratio_lods(by_gene.sliding(layout.chromosome_edges, self.width or 1))
        else:
            evidence, counts = ratio_evidence(ratios, None, self.genes, layout), Counts.of(calls)
            track = evidence.means
            scan(counts, 0, gain)
            scan(counts, 1, loss)
        runs, sign, peak, level = _notable_runs(gain, loss, ratios, layout)

        # A run is judged by all the genes under its windows.
        under = Runs(runs.row, window_first[runs.first].astype(int), window_stop[runs.stop - 1].astype(int))
        if calls is None or self.background is None:
            scores = ratio_lods(by_gene.over(under))
        else:
            scores = call_lods(counts, under, level, self.background)
        pvalue = self.null.pvalues(z_of(np.where(sign > 0, scores[0], scores[1])), *under[1:], layout)
        bins = layout.bin_of_gene.astype(int)
        precisions = evidence.over(Runs(runs.row, bins[runs.first], bins[runs.stop - 1] + 1)).precisions
        return track, Windows(*runs, sign, level, self.null.margins(precisions, *runs[1:]), peak, pvalue)


def _paint(runs: Runs, scores: Array, gain: Array, loss: Array) -> None:
    runs.paint(scores[0], gain)
    runs.paint(scores[1], loss)


def _notable_runs(gain: Array, loss: Array, ratios: Array, layout: Layout) -> tuple[Runs, Array, Array, Array]:
    """The runs of genes with a notable LOD of one sign, with that sign, their highest LOD and their mean ratio."""
    places = np.flatnonzero((gain >= NOTABLE_LOD) | (loss >= NOTABLE_LOD))
    rows, genes = np.divmod(places, layout.n_genes)
    up, down, values = gain[rows, genes], loss[rows, genes], ratios[rows, genes]
    signs = np.where(up >= down, 1, -1).astype(np.int8)
    opens = (np.diff(places, prepend=-2) > 1) | (np.diff(signs, prepend=0) != 0)
    starts = np.flatnonzero(opens | np.isin(genes, layout.chromosome_edges))
    runs = Runs(rows[starts], genes[starts], genes[starts] + np.diff(starts, append=len(places)))
    with np.errstate(invalid="ignore"):
        level = np.add.reduceat(np.nan_to_num(values), starts) / np.add.reduceat(np.isfinite(values) * 1, starts)
    return runs, signs[starts], np.maximum.reduceat(np.maximum(up, down), starts), level


def call_lods(counts: Counts, runs: Runs, level: Array, background: Background) -> Array:
    """The gain and loss LOD (2 x runs) of calls. For the "neutral" background, the runs must tile each row."""
    inside = counts.within(*runs)
    if isinstance(background, Counts):
        rates = background.pooled_rates(runs.first, runs.stop)
    elif background == "genome":
        rates = counts.genome_rates()[:, runs.row]
    else:
        neutral = np.stack([np.bincount(runs.row, count * (np.abs(level) < NEUTRAL)) for count in inside])
        rates = ((neutral[:2] + 1) / (neutral[2] + 2))[:, runs.row]
    return lod(inside[:2], inside[2], rates)
