"""Named references define neutral: an event that most of them have is no event."""

from functools import partial

import numpy as np

from ..kernels import Array
from ..segment import hmm
from ..segment.evidence import ratio_evidence
from ..segment.partition import CUT_PENALTY, NEUTRAL, best_partition
from .model import Predictor

_SURE = 1e-3  # the p-value at which an event of a reference is believed
_LONG_EVENT = 0.01  # of the genes: about a small arm


def reference_events(ratios: Array, predictor: Predictor) -> Array:
    """References x bins: the levels of their long, certain events. Anything less may be the mark of their tissue."""
    genes, null, layout = predictor.genes, predictor.model.null, predictor.context.layout
    track, evidence = hmm.segment(partial(ratio_evidence, ratios, genes=genes, layout=layout), layout, null.inflation)
    segments = best_partition(track, evidence, layout, CUT_PENALTY * null.inflation)
    first, stop, found = layout.bin_edges[segments.first], layout.bin_edges[segments.stop], evidence.over(segments)
    real = (np.abs(found.means) > NEUTRAL) & (stop - first >= _LONG_EVENT * layout.n_genes)
    real &= null.pvalues(found.z, first, stop, layout) < _SURE
    return np.repeat(found.means * real, segments.lengths).reshape(track.shape).astype(np.float32)


def majority_events(events: Array) -> Array:
    """For each bin, the level that more than half of the rows of `events` reach."""
    ordered, n = np.sort(events, axis=0), len(events)
    return np.maximum(ordered[(n - 1) // 2], 0) + np.minimum(ordered[n // 2], 0)
