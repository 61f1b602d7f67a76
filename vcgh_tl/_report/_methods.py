"""The stored settings, for the methods paragraph."""

from typing import Any

from .. import _state


def methods(results: _state.Results) -> dict[str, Any]:
    """The variables of `methods.html`. Steps whose results the page leaves out are left out here too."""
    own_calls = results.settings(_state.LOD_SCAN).calls is not None
    unused = (_state.LOG_RATIO, _state.TERNARIZE) if own_calls else ()
    steps = [step for step in results.steps() if step not in unused and results.is_current(step)]
    return {
        "steps": {step.name: results.settings(step) for step in steps},
        "found": {step.name: results.found(step) for step in steps},
        "listed": {step.call: (_listed(results.settings(step)), _listed(results.found(step))) for step in steps},
        "genome": results.genome,
        "n_genes": len(results.genes),
        "n_chromosomes": results.genes["Chromosome"].nunique(),
        "n_references": int(results.reference.sum()) if _state.LOG_RATIO in steps else 0,
        "n_rows": results.adata.n_obs,
        "is_modelled": results.holds(_state.Results.null),
        "has_saved_model": results.holds(_state.Results.given_model),
        "has_focal": results.holds(_state.Results.focal),
        "has_profile": results.holds(_state.Results.profile),
    }


def _listed(record: object) -> dict[str, Any]:
    """The plain values of a step's settings or findings: not None, nor a whole profile."""
    return {name: value for name, value in vars(record).items() if isinstance(value, str | int | float | list)}
