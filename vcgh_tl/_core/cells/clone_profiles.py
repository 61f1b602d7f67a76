"""The copy number of clones, and what sets each apart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..kernels import Array
from ..layout import Layout, moving_sum
from ..runs import Runs
from .clones import DIFFERENT, STEP, merge

_SMOOTHED_GENES = 31  # so that a dip of a few genes does not cut a difference in two


@dataclass(frozen=True)
class Clones:
    """The clone of each group (-1 for none), and clones x genes of log2 ratios and of states."""

    of_group: Array
    log2: Array
    states: Array

    @classmethod
    def among(
        cls, groups: Array, members: Array, tracks: Array, states_of: Callable[[Array], Array], layout: Layout
    ) -> "Clones":
        """From each row's group, the rows that may be in a clone, groups x bins, and the states of any groups."""
        sizes = np.bincount(groups[members], minlength=len(tracks))
        # A few stray cells do not make their group a clone.
        found = np.flatnonzero(sizes > np.bincount(groups, minlength=len(sizes)) / 4)
        of_group = np.full(len(sizes), -1)
        if len(found):
            of_group[found] = merge(tracks[found], sizes[found], layout)
        weights = (of_group[found] == np.arange(of_group.max() + 1)[:, None]) * sizes[found]
        weights = weights / weights.sum(axis=1, keepdims=True)
        log2 = (weights @ tracks[found]).take(layout.bin_of_gene, axis=1)
        return cls(of_group, log2, np.round(weights @ states_of(found)))

    def regions(self, sign: int, layout: Layout) -> tuple[Runs, Array]:
        """The clones' gains or losses, and their log2 ratios."""
        runs = Runs.of_flags(self.states == sign, layout.chromosome_edges)
        return runs, runs.sums(self.log2) / runs.lengths

    def differences(self, sign: int, layout: Layout) -> tuple[Runs, Array]:
        """The parts of those that each clone's closest relative lacks, and the log2 ratio between the two."""
        edges = layout.chromosome_edges
        distances = cdist(self.log2, self.log2) + np.diag(np.full(len(self.log2), np.inf))
        gaps = self.log2 - self.log2[distances.argmin(axis=1)] if len(self.log2) else self.log2
        smooth = moving_sum(gaps, edges, _SMOOTHED_GENES) / moving_sum(np.ones(layout.n_genes), edges, _SMOOTHED_GENES)
        runs = Runs.of_flags((self.states == sign) & (sign * smooth > STEP), edges)
        runs = runs.pick(runs.lengths >= DIFFERENT * layout.n_genes / 2)
        return runs, runs.sums(gaps) / runs.lengths
