"""Which level is neutral: for each locus across the cohort, and for each row across its genome."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..kernels import Array, histograms, nan_median
from ..layout import Layout, moving_sum
from ..segment.hmm import LEVELS, posterior_track

_STEP = 0.025
_OFFSETS = np.arange(-48, 49, dtype=np.float32) * _STEP
_SAME_LEVEL = 0.06  # log2 ratios this close count as one level
_REACH = 75  # genes
_WAVE = 0.12  # how far a normal tissue of another lineage strays from neutral
_FROM_MEDIAN = 0.25  # how far a row's neutral level tends to lie from its median
_REFERENCE_TRUST = 4


def row_offsets(means: Array, precisions: Array, track: Array, layout: Layout, neutral_bins: Array) -> Array:
    """Each row's commonest level among `neutral_bins`. Of two that are as common, the one nearer its median wins."""
    levels = (track + layout.smooth(means - track, precisions, _REACH))[:, neutral_bins][:, ::2]
    median = nan_median(levels)[:, None]
    offsets = np.arange(-60, 61, dtype=np.float32) / 100
    counts = histograms(levels - median, np.ones(levels.shape[1]), offsets)
    density = gaussian_filter1d(counts, _SAME_LEVEL * 100, mode="constant") * np.exp(
        -0.5 * (offsets / _FROM_MEDIAN) ** 2
    )
    return median + offsets[density.argmax(axis=1), None]


def locus_offsets(means: Array, precisions: Array, track: Array, is_reference: Array, layout: Layout) -> Array:
    """How far each bin's neutral level lies from 0.

    References and quiet genomes say roughly where it is. A reference has waves of its own, so the nearest level that
    many rows share then takes its place.
    """
    levels = (layout.smooth(means, precisions, _REACH) + track) / 2
    burden = np.abs(track).mean(axis=1)
    trust = 1 / (0.05 + burden) ** 2
    if is_reference.any() and not is_reference.all():
        # References are known to be neutral, so no number of tumours may outvote them.
        outvoted = 2 * trust[~is_reference].sum() / trust[is_reference].sum()
        trust[is_reference] *= max(_REFERENCE_TRUST, outvoted)
    commonest = _OFFSETS[_support(levels, trust, layout).argmax(axis=0)]
    rough = _segment_consensus(means, precisions, trust[:, None] / (1 + ((levels - commonest) / 0.2) ** 2) ** 3, layout)

    shared = _support(levels, 1 / (0.15 + burden) ** 2, layout)
    belief = (shared / (shared.max(axis=0) + 1e-9) + 0.02) ** 2
    belief *= np.exp(-0.5 * np.minimum(((_OFFSETS[:, None] - rough) / _WAVE) ** 2, 100))
    return (belief * _OFFSETS[:, None]).sum(axis=0) / belief.sum(axis=0)


def _support(levels: Array, trust: Array, layout: Layout) -> Array:
    """Offsets x bins: how much trust lies near each offset."""
    counts = histograms(levels.T, trust, _OFFSETS)
    near = gaussian_filter1d(counts, _SAME_LEVEL / _STEP, mode="constant", truncate=3)
    return moving_sum(near.T, layout.chromosome_bins, layout.bins_in(_REACH))


def _segment_consensus(means: Array, precisions: Array, votes: Array, layout: Layout) -> Array:
    """The voting rows' mean, segmented as a row would be, so that their noise is not passed on to all the others."""
    shares = moving_sum(votes, layout.chromosome_bins, layout.bins_in(_REACH)) * (precisions + np.float32(1e-6))
    shares = np.maximum(shares, np.float32(1e-12))
    shares /= shares.sum(axis=0)
    mean, variance = (shares * means).sum(axis=0), (shares**2 / (precisions + np.float32(1e-6))).sum(axis=0)
    levels = np.linspace(-1, 1, len(LEVELS), dtype=np.float32)
    flat = np.full(len(levels), 1 / len(levels))
    return posterior_track(mean[None], 0.7 / variance[None], layout, flat, levels)[0]
