"""The evidence that a gene drives a common region."""

import numpy as np
from scipy.special import ndtri

from ..kernels import Array
from ..regression import regress

COLUMNS = ["log2_change", "dosage_slope", "dosage_r", "distance", "score", "pvalue"]


def evidence(ratios: Array, dosage: Array, carrying: Array, sign: int, distance: Array) -> Array:
    """Genes x `COLUMNS`, from samples x genes of ratios and of copy number, and the samples that carry the region."""
    # Where every sample is a carrier, the neutral level is what they are compared with.
    has_others = not carrying.all()
    change = regress(ratios, sign * carrying[:, None].astype(float), intercept=has_others)
    response = regress(ratios, dosage, intercept=has_others)
    pvalue = np.maximum(change.pvalues(above=0), response.pvalues(above=0))
    z = -ndtri(np.clip(pvalue, 1e-300, 1 - 1e-16))
    score = z - np.abs(z) * 0.5 * distance / max(distance.max(initial=0), 1)
    return np.stack([sign * change.slope, response.slope, response.r, distance, score, pvalue], axis=1)
