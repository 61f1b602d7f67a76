"""Refining a model on a cohort.

Each row, less its copy number, is one more example of diploid expression. So each is predicted from the model's
patterns and from all the other rows, never from itself. With one row that is the model alone, and with many the cohort
takes over by as much as it predicts better. The rows cannot show what all of them share: there the model decides.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..kernels import Array, column_means, in_threads, nan_median, row_blocks, serial_blas
from ..segment import hmm
from ..segment.evidence import Evidence, add_track, ratio_evidence
from ..segment.significance import Null
from .model import Basis, Context, Model, Predictor, Ratios
from .neutral import Anchor, majority_events, reference_events, row_offsets
from .patterns import OUTLIER, clipped_residuals, leave_one_out, principal_patterns

FEWEST_ROWS = 4  # in a smaller cohort, one sample's gain cannot be told from a loss in the others
_CENTRED = 0.35  # by chance, the median of such squares is 0.45 or more
_TURNS = 3
_RANK = 28  # of the refined model: more patterns hardly predict new rows better
_PRIOR_ROWS = 6  # the model's patterns and noise count as so many rows
_LEAST_VARIANCE = 0.15**2  # log2: no gene is steadier than this
_WILD = 8.0  # noise units: one row's residual adds no more than this to its gene's noise
_RESPONSE_PRIOR = 30  # the precision of the belief that a gene responds like those of its level


@dataclass(frozen=True)
class Fitted:
    """A refined model, and the ratios of the rows that refined it. `reference_events` is references x bins."""

    model: Model
    ratios: Ratios
    reference_events: Array


def own_start(genes: Array, logs: Array, is_reference: Array, null: Null, *, are_ratios: bool) -> Model:
    """A start for rows that no atlas fits: the zero of log ratios, or else the references' mean, or else the rows'."""
    has_zero = are_ratios and not _are_centred(logs)
    basis: Basis = "references" if is_reference.any() else "log ratios" if has_zero else "cohort"
    centred = logs if basis == "log ratios" else logs - nan_median(logs - nan_median(logs.T))[:, None]
    mean = np.zeros(len(genes), np.float32)
    if basis != "log ratios":
        mean = column_means(centred[is_reference] if is_reference.any() else centred)
        mean = np.where(np.isnan(mean), column_means(centred), mean)
    squares = column_means((centred - mean) ** 2) + np.float32(_LEAST_VARIANCE)
    typical = np.exp(np.log(squares).mean() if are_ratios else _trend(np.log(squares), np.argsort(mean, kind="stable")))
    variance = ((len(logs) - 1) * squares + _PRIOR_ROWS * typical) / (len(logs) - 1 + _PRIOR_ROWS)
    patterns = np.zeros((0, len(genes)), np.float32)
    return Model(
        genes, mean, variance, np.ones_like(mean), patterns, null.without_places(len(genes)), basis, are_ratios, 0
    )


def _are_centred(ratios: Array) -> bool:
    """Whether the genes' means are nearer to 0 than chance allows: their zero is then only the average row."""
    means, squares = column_means(ratios), column_means(ratios**2)
    return len(ratios) >= FEWEST_ROWS and bool(np.median(len(ratios) * means**2 / (squares + 1e-9)) < _CENTRED)


@serial_blas()
def fit(start: Model, logs: Array, is_reference: Array, is_known: Array, context: Context) -> Fitted:
    """Refine `start` on rows x genes of log2 values. Its mean of the genes that are not `is_known` is only a guess."""
    state = _Fit(start, logs, is_known, context)
    events = np.zeros((0, context.layout.n_bins), np.float32)
    # With no anchor, the rows take longer to agree on neutral.
    n_turns = 2 * _TURNS if start.basis == "cohort" else _TURNS
    for turn in range(n_turns):
        state.predict_from_the_others(is_first=turn == 0)
        state.weigh_genes(learn_response=turn > 0)
        state.find_neutral()
        if turn == n_turns - 2 and is_reference.any():
            events = state.defer_to(is_reference)
        state.segment()
    state.null = start.null.updated(state.evidence, state.track, context.layout)
    return Fitted(state.model(), Ratios(state.values - state.predicted, state.evidence, state.track), events)


def deferring(model: Model, references: Array, context: Context) -> tuple[Model, Array]:
    """The model in which whatever most `references` (rows x genes) have is neutral, and each one's events."""
    predictor, layout = Predictor(model, context), context.layout
    read = partial(ratio_evidence, predictor(references).values, genes=predictor.genes, layout=layout)
    track, evidence = hmm.segment(read, layout, model.null.inflation)
    events = reference_events(evidence, track, model.null, layout)
    return replace(model, mean=model.mean + majority_events(events)[layout.bin_of_gene] * model.response), events


class _Fit:
    """The state of the alternation. `values` and `predicted` are rows x genes, less the start's mean."""

    def __init__(self, start: Model, logs: Array, is_known: Array, context: Context) -> None:
        self.start, self.context, self.layout = start, context, context.layout
        self.values, self.n_rows = logs - start.mean, len(logs)
        self.n_known = np.count_nonzero(np.isfinite(logs), axis=0)
        usual = np.nan_to_num(column_means(self.values))
        self.by_level = np.argsort(start.mean + usual, kind="stable")
        self.genes, self.null = context.gene_model(start.variance, start.response), start.null
        self.basis = np.vstack([self.values, context.all_patterns(start)])
        self.predicted = np.empty_like(logs)
        self.track, *parts = np.empty((3, self.n_rows, self.layout.n_bins), np.float32)
        self.evidence = Evidence(*parts)
        self.anchor = Anchor.missing(self.layout) if start.basis == "cohort" else None
        predictor = Predictor(start, replace(context, independence=context.independence * np.maximum(is_known, 1e-4)))

        def begin(rows: slice) -> None:
            ratios = predictor(logs[rows])
            self.predicted[rows] = np.where(np.isnan(ratios.values), usual, self.values[rows] - ratios.values)
            self.track[rows] = ratios.track
            self._set_evidence(rows, ratios.evidence)

        self._by_rows(begin)
        if start.basis != "cohort":
            self.segment(is_first=True)
        self.first = Evidence(self.evidence.means.copy(), self.evidence.precisions.copy())

    def _by_rows(self, work: Callable[[slice], object]) -> None:
        in_threads(work, row_blocks(self.n_rows))

    def _set_evidence(self, rows: slice, evidence: Evidence) -> None:
        self.evidence.means[rows], self.evidence.precisions[rows] = evidence.means, evidence.precisions

    def _residuals(self, rows: slice, limit: float) -> tuple[Array, Array]:
        return clipped_residuals(
            self.values[rows], self.predicted[rows], self.track[rows], self.genes, self.layout, limit
        )

    def _diploid_rows(self, limit: float) -> Array:
        """The rows without their copy number, their outliers and their gaps. They are the head of `basis`."""
        self._by_rows(lambda rows: np.add(self.predicted[rows], self._residuals(rows, limit)[0], out=self.basis[rows]))
        return self.basis[: self.n_rows]

    @property
    def _fit_weight(self) -> Array:
        return self.context.independence / self.genes.noise**2

    def predict_from_the_others(self, *, is_first: bool) -> None:
        """Update each row's prediction."""
        # At first the residuals hold all that the cohort has in common and the start lacks, which is no outlier.
        self._diploid_rows(_WILD if is_first else OUTLIER)
        is_own = self.start.basis in ("cohort", "references")
        coefficients = leave_one_out(self.basis, self._fit_weight, self.n_rows, average=is_own)
        self._by_rows(lambda rows: np.matmul(coefficients[rows], self.basis, out=self.predicted[rows]))

    def weigh_genes(self, *, learn_response: bool) -> None:
        """Update each gene's noise and response from the residuals, and then the evidence."""
        residuals, scales = np.empty_like(self.values), np.empty(self.n_rows, np.float32)

        def measure(rows: slice) -> None:
            residuals[rows], scales[rows] = self._residuals(rows, _WILD)

        self._by_rows(measure)
        trust = (np.median(scales) / np.maximum(scales, 1e-3)) ** 2  # so that a noisy row does not drown the others
        squares = np.einsum("i,ij,ij->j", trust, residuals, residuals)
        # The start knows which genes are steady, and the cohort how steady genes of each level are here.
        relative = np.log((squares / np.maximum(self.n_known, 1) + _LEAST_VARIANCE) / self.start.variance)
        prior = self.start.variance * np.exp(_trend(relative, self.by_level))
        variance = (squares + _PRIOR_ROWS * prior) / (self.n_known + _PRIOR_ROWS) + _LEAST_VARIANCE
        response = self._response(residuals, variance) if learn_response else self.genes.response
        self.genes = self.context.gene_model(variance, response)

        def weigh(rows: slice) -> None:
            ratios = self.values[rows] - self.predicted[rows]
            self._set_evidence(rows, ratio_evidence(ratios, self.track[rows], self.genes, self.layout))

        self._by_rows(weigh)

    def _response(self, residuals: Array, variance: Array) -> Array:
        """Each gene's slope on copy number, shrunk towards genes of its level. The average gene's is 1."""
        centred, bins = self.track - self.track.mean(axis=0), self.layout.bin_of_gene
        sxx = np.einsum("ij,ij->j", centred, centred)[bins] / variance
        sxy = np.einsum("ij,ij->j", centred.take(bins, axis=1), residuals) / variance + sxx * self.genes.response
        typical = np.clip((_trend(sxy, self.by_level) + 2) / (_trend(sxx, self.by_level) + 2), 0.05, 2)
        response = np.clip((sxy + _RESPONSE_PRIOR * typical) / (sxx + _RESPONSE_PRIOR), 0.02, 2.5)
        return response / response.mean()

    def find_neutral(self) -> None:
        """Move each place's neutral level to one that many rows share."""
        self.anchor = self.anchor or Anchor.of(self.first, self.evidence, self.track, self.layout)
        self._move(slice(None), self.anchor.shifts(self.evidence, self.track, self.layout))

    def defer_to(self, is_reference: Array) -> Array:
        """Make neutral whatever most references have, and return each one's events."""
        assert self.anchor is not None
        events = reference_events(self.evidence[is_reference], self.track[is_reference], self.null, self.layout)
        shared = majority_events(events)
        self._move(slice(None), shared)
        self.anchor = replace(self.anchor, track=self.anchor.track - shared)
        return events

    def _move(self, rows: slice, shifts: Array) -> None:
        self.evidence.means[rows] -= shifts
        self.track[rows] -= shifts
        shifts = np.array(np.broadcast_to(shifts, self.track[rows].shape))
        add_track(self.predicted[rows], shifts, self.genes.response, self.layout)

    def segment(self, *, is_first: bool = False) -> None:
        """Centre each row, and update its track."""

        def update(rows: slice) -> None:
            self._move(rows, row_offsets(self.evidence[rows], self.track[rows], self.layout, self.context.extent))
            evidence = self.evidence[rows].discounted(self.null.inflation)
            self.track[rows] = hmm.posterior(evidence, self.layout, None if is_first else self.track[rows])

        self._by_rows(update)

    def model(self) -> Model:
        """What the rows have taught, for rows to come."""
        rows = self._diploid_rows(OUTLIER)
        rows = rows - rows.mean(axis=1, keepdims=True)
        mean = rows.mean(axis=0)
        # A new row may be more like the start than these were, so the way from one to the other is a pattern too.
        examples = np.vstack([rows - mean, mean, _PRIOR_ROWS**0.5 * self.start.patterns], dtype=np.float32)
        patterns = principal_patterns(
            examples, self._fit_weight, min(_RANK, self.n_rows // 2 + len(self.start.patterns))
        )
        return replace(
            self.start,
            mean=self.start.mean + mean,
            variance=self.genes.noise**2,
            response=self.genes.response,
            patterns=patterns / np.float32(np.sqrt(self.n_rows + _PRIOR_ROWS)),
            null=self.null,
            n_samples=self.n_rows,
        )


def _trend(values: Array, by_level: Array) -> Array:
    """The mean of `values` over genes of about the same level."""
    trend = np.empty_like(values)
    trend[by_level] = uniform_filter1d(values[by_level], len(values) // 8 + 1)
    return trend
