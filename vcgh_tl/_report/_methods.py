"""The stored settings, for the methods paragraph."""

from collections.abc import Collection
from typing import Any

from .. import _slots

# Digests and bookkeeping, which tell a reader nothing.
_INTERNAL = {"rows_used", "groups_used", "also_needs"}


def methods(results: _slots.Results, stale: Collection[str]) -> dict[str, Any]:
    """The variables of `methods.html`. Steps whose results the page leaves out are left out here too."""
    steps = {
        step: {name: value for name, value in results.settings(step).items() if name not in _INTERNAL}
        for step in results.steps()
        if step not in stale
    }
    if "calls" in steps["lod_scan"]:
        steps = {step: settings for step, settings in steps.items() if step not in ("log_ratio", "ternarize")}
    return {
        "steps": steps,
        "calls": {step: results.steps()[step] for step in steps},
        "genome": results.genome,
        "n_genes": len(results["genes"]),
        "n_chromosomes": results["genes"]["Chromosome"].nunique(),
        "n_references": int(results["reference"].sum()) if "reference" in results else 0,
        "has_profile": "profile" in results,
    }
