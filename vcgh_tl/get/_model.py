"""The fitted model."""

from anndata import AnnData

from .. import _state
from .._core.model.model import Model
from .._core.model.own_start import FEWEST_ROWS


def model(adata: AnnData, *, key: str = "vcgh") -> Model:
    """The model that :func:`~vcgh_tl.pp.log_ratio` fitted, to analyse later samples with.

    Pass it as `model=`, or save it with :func:`~vcgh_tl.io.write_model`. It holds each gene's neutral level and noise,
    the cohort's patterns and the null, and no sample's own values. Later samples should come from the same platform.

    Parameters
    ----------
    adata
        Analysed data.
    key
        The name of the analysis.

    Returns
    -------
    Model
        The refined model or, if a saved one was used as it is, that one.

    Raises
    ------
    ValueError
        If nothing was fitted: with under four usable samples, `adapt=False` or `correct=False`.

    Examples
    --------
    >>> import vcgh_tl as vc
    >>> adata = vc.datasets.endometrial()
    >>> cohort, later = adata[:80].copy(), adata[80:81].copy()
    >>> vc.pp.log_ratio(cohort)
    >>> vc.tl.call_regions(later, model=vc.get.model(cohort))
    """
    results = _state.Results(adata, key)
    results.require(_state.LOG_RATIO)
    settings = results.settings(_state.LOG_RATIO)
    if results.holds(_state.Results.model):
        return results.model
    if settings.correct and isinstance(settings.model, Model) and not settings.adapts:
        return settings.model
    raise ValueError(
        f"No model was fitted. Run `pp.log_ratio` on {FEWEST_ROWS} or more usable samples, without correct=False or "
        "adapt=False."
    )
