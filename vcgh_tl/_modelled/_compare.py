"""Fitting a model on some rows, and comparing any rows with it."""

from dataclasses import astuple, dataclass

import numpy as np

from .. import _genome
from .._core.kernels import Array, serial_blas
from .._core.model import quality
from .._core.model.fit import FEWEST_ROWS, deferring, fit
from .._core.model.model import Model, Predictor, Ratios
from .._core.segment.evidence import GeneModel
from ._start import Choice, choose_start
from ._units import Reader, Source, Units


@dataclass(frozen=True)
class Comparison:
    """A model that is ready for any block of rows."""

    reader: Reader
    predictor: Predictor

    @property
    def model(self) -> Model:
        """The model of the genes of `order`."""
        return self.predictor.model

    @property
    def order(self) -> _genome.GeneOrder:
        """The genes that are compared."""
        return self.reader.source.order

    def spread_genes(self, n_vars: int) -> GeneModel:
        """How much each column of `var` says about copy number."""
        return GeneModel(*self.order.spread(np.stack(astuple(self.predictor.genes)), n_vars))

    def __call__(self, block: Array) -> tuple[Array, Array]:
        """From rows x columns: rows x genes of log2 ratios, and each row's finding. Rows that failed are NaN."""
        units = self.reader(block)
        usable = units.findings == quality.GOOD
        return self.judged(units, self.predictor(units.logs if usable.all() else units.logs[usable]))

    def judged(self, units: Units, ratios: Ratios) -> tuple[Array, Array]:
        """The same, from the `ratios` of the units that did not fail."""
        usable, findings = units.findings == quality.GOOD, units.findings.copy()
        layout = self.predictor.context.layout
        findings[usable] = quality.judge(ratios.evidence.precisions, units.reads[usable], self.model.null, layout)
        if usable.all():
            return ratios.values, findings
        values = np.full_like(units.logs, np.nan)
        values[usable] = ratios.values
        return values, findings


@dataclass(frozen=True)
class Compared:
    """The ratios (rows x genes) and findings of the rows that a fit saw, and each one's events if it is a reference."""

    ratios: Array
    findings: Array
    reference_events: Array  # rows x bins
    refined: bool  # whether they were enough to make a model of their own, which gives none of them away


@serial_blas()
def compare(
    source: Source, block: Array, is_reference: Array, choice: Choice, *, adapt: bool, neutral: list[str] | None
) -> tuple[Comparison, Compared]:
    """Start from the model of `choice`, refine it on `block` (rows x columns) if it is to `adapt`, and compare them."""
    reader, model, is_known = choose_start(source, block, is_reference, choice, adapt=adapt)
    context = _genome.gene_context(reader.source.order, reader.source.known, neutral)
    units = reader(block)
    usable = units.findings == quality.GOOD
    quality.check_references(usable, is_reference)
    events = np.zeros((len(block), context.layout.n_bins), np.float32)
    if adapt and usable.sum() > 1:
        fitted = fit(model, units.logs[usable], is_reference[usable], is_known, context)
        events[usable & is_reference] = fitted.reference_events
        comparison = Comparison(reader, Predictor(fitted.model, context))
        return comparison, Compared(*comparison.judged(units, fitted.ratios), events, usable.sum() >= FEWEST_ROWS)
    if is_reference.any():
        model, events[usable & is_reference] = deferring(model, units.logs[usable & is_reference], context)
    comparison = Comparison(reader, Predictor(model, context))
    return comparison, Compared(*comparison(block), events, refined=False)
