"""Log2 ratios with everything but copy number and noise removed.

The model of a row is `baseline + response * copy number + technical bias + programs + noise`. `fit` alternates
between copy number and the other terms on a sample of rows; `Correction.apply` serves any other rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..kernels import Array, in_threads, row_blocks, serial_blas
from ..layout import Layout
from ..segment.evidence import add_track, bin_evidence, row_evidence
from ..segment.hmm import default_prior, own_prior, posterior_track
from . import gene_model
from .gene_model import GeneModel
from .neutral import locus_offsets, row_offsets
from .programs import Patterns, fit_programs, fit_technical_bias, row_mean

_FIT_TURNS = 6


@dataclass(frozen=True)
class Context:
    """What is known of the genes before any row is seen."""

    layout: Layout
    covariates: Array
    independence: Array  # the share of a full vote that each gene has
    neutral_bins: Array  # where to look for a row's neutral level
    most_programs: int = 12


@dataclass(frozen=True)
class Correction:
    """What a cohort teaches about its genes."""

    context: Context
    depth: Patterns
    bias: Patterns
    baseline: Array
    programs: Patterns
    genes: GeneModel
    inflation: float  # of a segment's error over what its genes' scatter says, since the neutral level is not exact

    def apply(self, values: Array) -> Array:
        """Corrected ratios of rows that were not in the fit. `values` is overwritten."""
        layout, response = self.context.layout, self.genes.response
        self.depth.remove(values)
        self.bias.remove(values)
        values -= self.baseline
        track = _rough_track(values, self.genes, layout)
        add_track(values, -track, response, layout)
        self.depth.remove(values)
        self.programs.remove(values)
        add_track(values, track, response, layout)
        means, precisions = row_evidence(values, track, self.genes, layout)
        values -= row_offsets(means, precisions, track, layout, self.context.neutral_bins) * response
        return values


@serial_blas()
def fit(values: Array, level: Array, is_reference: Array, context: Context) -> tuple[Correction, Array]:
    """Learn the correction from rows x genes of log2 values less each gene's `level`, and correct those rows."""
    state = _Fit(values, level, context)
    for turn in range(_FIT_TURNS):
        state.remove_programs()
        state.weigh_genes(learn_response=turn > 0)
        state.find_neutral(is_reference if turn else None)
        if turn + 1 < _FIT_TURNS:
            state.segment()
    # The neutral level rests on the references, and on some of the other rows.
    anchors = min(len(values) - 1, 2 * max(is_reference.sum(), 1) + (len(values) - 2) / 4)
    return state.finish(float(np.sqrt((1 + 1 / anchors) / (1 - 1 / len(values)))))


class _Fit:
    """The state of the alternation. The work on rows is shared among threads."""

    def __init__(self, values: Array, level: Array, context: Context) -> None:
        self.values, self.context, self.layout = values, context, context.layout
        self.by_level = np.argsort(level, kind="stable")
        missing = np.isnan(values)
        self.missing = np.flatnonzero(missing)
        self.n_known = np.maximum(len(values) - np.count_nonzero(missing, axis=0), 1).astype(np.float32)
        self.ratios = values.copy()
        variance = self._moderated_variance()
        self.depth = row_mean(variance)
        self.bias = fit_technical_bias(context.covariates, variance, self.layout)
        self.genes = GeneModel(np.sqrt(variance), np.ones_like(variance), context.independence / variance)
        self.track, self.means, self.precisions = np.empty((3, len(values), self.layout.n_bins), np.float32)
        self.priors = np.tile(default_prior(), (len(values), 1))
        self.shift, self.offsets = np.zeros(self.layout.n_bins, np.float32), np.zeros((len(values), 1), np.float32)

        def start(rows: slice) -> None:
            self.depth.remove(values[rows])
            self.bias.remove(values[rows])
            self.track[rows] = _rough_track(values[rows], self.genes, self.layout)

        self._by_rows(start)

    def _by_rows(self, work: Callable[[slice], object]) -> None:
        in_threads(work, row_blocks(len(self.values)))

    def _complete(self) -> Array:
        """`ratios`, with 0 for the missing ones."""
        self.ratios.ravel()[self.missing] = 0
        return self.ratios

    def _mean_square(self) -> Array:
        return np.einsum("ij,ij->j", self._complete(), self.ratios) / self.n_known

    def _moderated_variance(self) -> Array:
        return gene_model.moderate(self._mean_square(), len(self.values), self.by_level)

    def remove_programs(self) -> None:
        """Leave in `ratios` what neither copy number, the baseline nor programs explain."""
        response = self.genes.response

        def subtract(rows: slice) -> None:
            self.ratios[rows] = self.values[rows]
            add_track(self.ratios[rows], -self.track[rows], response, self.layout)

        self._by_rows(subtract)
        self.baseline = self._complete().sum(axis=0) / self.n_known
        self.ratios -= self.baseline
        self._complete()
        self._by_rows(lambda rows: self.depth.remove(self.ratios[rows]))
        variance = self._mean_square() + self.genes.noise**2 / 4
        self.programs, leverage = fit_programs(self.ratios, variance, self.context.most_programs)

        def remove(rows: slice) -> None:
            self.programs.remove(self.ratios[rows])
            # A row helped to fit what was taken from it. Undo that, or its errors would look like signal.
            self.ratios[rows] /= 1 - leverage[rows, None]

        self._by_rows(remove)

    def weigh_genes(self, *, learn_response: bool) -> None:
        """Update the gene model from the residuals, put copy number back into `ratios`, and sum them into bins."""
        variance, response = self._moderated_variance(), self.genes.response
        learnt = response
        if learn_response:
            learnt = gene_model.dosage_response(self.ratios, self.track, response, variance, self.by_level, self.layout)
        self.genes = GeneModel(np.sqrt(variance), learnt, self.context.independence * learnt**2 / variance)
        self.ratios.ravel()[self.missing] = np.nan

        def weigh(rows: slice) -> None:
            ratios = self.ratios[rows]
            add_track(ratios, self.track[rows], response, self.layout)
            self.means[rows], self.precisions[rows] = row_evidence(ratios, self.track[rows], self.genes, self.layout)

        self._by_rows(weigh)

    def find_neutral(self, is_reference: Array | None) -> None:
        """Find the neutral level of each locus (not on the first, rough track) and then of each row."""
        if is_reference is not None:
            self.shift = locus_offsets(self.means, self.precisions, self.track, is_reference, self.layout)

        def centre(rows: slice) -> None:
            means, track = self.means[rows] - self.shift, self.track[rows] - self.shift
            self.offsets[rows] = row_offsets(
                means, self.precisions[rows], track, self.layout, self.context.neutral_bins
            )

        self._by_rows(centre)

    def segment(self) -> None:
        """Update the copy-number track."""

        def update(rows: slice) -> None:
            means = self.means[rows] - self.shift - self.offsets[rows]
            self.track[rows] = posterior_track(means, self.precisions[rows], self.layout, self.priors[rows])
            self.priors[rows] = own_prior(self.track[rows])

        self._by_rows(update)

    def finish(self, inflation: float) -> tuple[Correction, Array]:
        """The correction, and the ratios against the neutral levels."""
        response = self.genes.response
        add_track(self.ratios, -(self.shift + self.offsets), response, self.layout)
        baseline = self.baseline + self.shift[self.layout.bin_of_gene] * response
        return Correction(
            self.context, self.depth, self.bias, baseline, self.programs, self.genes, inflation
        ), self.ratios


def _rough_track(ratios: Array, genes: GeneModel, layout: Layout) -> Array:
    flat = np.zeros((len(ratios), layout.n_bins), np.float32)
    return layout.smooth(*bin_evidence(ratios, flat, genes, layout), 100)
