"""From the columns of `var` to log2 values of genes in genome order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import _genome
from .._core.kernels import Array
from .._core.model import quality
from .._core.model.levels import Amounts
from .._core.model.scales import Scale


@dataclass(frozen=True)
class Source:
    """The genes that the columns of a matrix measure, and the scale of its values."""

    order: _genome.GeneOrder
    known: _genome.Identities
    scale: Scale
    floor: float | None

    @classmethod
    def of(
        cls, var: pd.DataFrame, chosen: Array, names: pd.Index, build: str, scale: Scale, floor: float | None = None
    ) -> "Source":
        """For the `chosen` columns, whose genes go by `names`."""
        order = _genome.GeneOrder.of(var, chosen)
        return cls(order, _genome.identify(order.table, names.to_numpy(object)[order.heads], build), scale, floor)

    @property
    def are_ratios(self) -> bool:
        """Whether the values are log ratios, which have no levels."""
        return self.scale == "log_ratio"

    def keep(self, kept: Array) -> "Source":
        """Only the genes for which `kept` is true."""
        return replace(self, order=self.order.keep(kept), known=self.known.take(np.flatnonzero(kept)))

    def amounts(self, block: Array) -> Amounts:
        """Linear values. Of a gene's probes the brightest counts, since the others often measure nothing."""
        return Amounts.of(self.order.pool(block, highest=True), block, self.scale, self.floor)


class Units(NamedTuple):
    """Rows x genes of log2 values, each row's finding so far, and the reads of its median gene."""

    logs: Array
    findings: Array
    reads: Array


@dataclass(frozen=True)
class Reader:
    """Brings rows to the depth of the `usual` amounts (NaN where unknown), and finds those that have failed."""

    source: Source
    usual: Array
    mean: Array

    def __call__(self, block: Array) -> Units:
        """Read rows x columns. Rows that failed are NaN."""
        if self.source.are_ratios:
            logs = self.source.order.pool(block)
            findings, reads = quality.is_empty(logs, are_ratios=True) * quality.EMPTY, np.full(len(logs), np.inf)
        else:
            amounts = self.source.amounts(block).scaled_to(self.usual)
            logs = amounts.logs()
            failures = [
                quality.is_empty(logs, are_ratios=False),
                quality.likeness(logs, self.mean) < quality.LEAST_LIKENESS,
            ]
            findings = np.select(failures, [quality.EMPTY, quality.UNLIKE], quality.GOOD)
            reads = self._median_amount / np.maximum(amounts.read, 1e-9)
        logs[findings != quality.GOOD] = np.nan
        return Units(logs, findings.astype(np.int8), reads)

    @cached_property
    def _median_amount(self) -> float:
        return float(np.nanmedian(self.usual))
