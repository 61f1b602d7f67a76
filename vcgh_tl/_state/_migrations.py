"""Results in older formats, as the present one has them. The object is only read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from anndata import AnnData

from .._rows import digest
from ._entry import Fingerprint, StepEntry
from ._records import IN_SLOT, plain
from ._steps import STEPS

_RENAMED = {"X": "cell_ratio"}
_DESCRIBES_SCAN = ("reference_key", "reference_cat", "chromosomes", "groupby")


def from_format_1(adata: AnnData, key: str, params: Mapping[str, Any]) -> tuple[dict[str, StepEntry], Fingerprint]:
    """Format 1 kept everything about a step in `params`, with findings named `..._used`, and had no fingerprint."""
    rows = {"stamp": np.zeros(adata.n_obs, np.uint32), "number": np.arange(adata.n_obs, dtype=np.uint32)}
    if "reference_key" in params.get("log_ratio", {}) and f"{key}_reference" in adata.obs:
        rows["log_ratio.reference_key"] = (adata.obs[f"{key}_reference"] == 1).to_numpy(np.uint32)
    steps = {name: _step(name, params) for name in STEPS if "results" in params.get(name, {})}

    # Rows were known by their names, and are now known by their numbers.
    counted = {"chromosome_enrichment": np.ones(adata.n_obs, bool)}
    if f"{key}_mi_counted" in adata.obs:
        counted["mutual_information"] = (adata.obs[f"{key}_mi_counted"] == 1).to_numpy(bool)
    for name in counted.keys() & steps.keys():
        if steps[name].cohort == digest(adata.obs_names[counted[name]]):
            steps[name] = replace(steps[name], cohort=digest(rows["number"][counted[name]]))
    return steps, Fingerprint(0, rows)


def _step(name: str, params: Mapping[str, Any]) -> StepEntry:
    step, old = STEPS[name], params[name]
    options = step.settings.options()
    settings = {option: value for option, value in old.items() if option in options}
    found = {label.removesuffix("_used"): value for label, value in old.items() if label.endswith("_used")}
    results = [_RENAMED.get(result, result) for result in plain(old["results"])]
    made_from = [step.earlier.name] if step.earlier else []
    cohort = str(found.pop("rows", ""))
    found.pop("groups", None)
    # Nothing says who chose an option, so each counts as the step's own.
    stored = step.settings.values_in(settings)
    asked = {option: value for option, value in stored.items() if not options[option].inherited}

    if found.pop("outside", False) or "profile" in results:
        settings["reference"] = IN_SLOT
    if name == "ternarize":
        settings["chosen"] = (old.get("method"), old.get("threshold")) != ("noise", 1)
        asked = asked if settings["chosen"] else {"rng": asked.get("rng", 0)}
    elif name == "lod_scan":
        earlier = {**params.get("log_ratio", {}), "groupby": params.get("ternarize", {}).get("groupby")}
        if "calls" in old:
            made_from, earlier["groupby"] = [], None
        settings = {option: earlier[option] for option in _DESCRIBES_SCAN if earlier.get(option) is not None} | settings
    elif name == "log_ratio":
        settings["model"] = "atlas"  # for when it has to run again
        found.pop("inflation", None)
        if found.pop("anchor", "") == "none":
            found["basis"] = "cohort"
        if found.get("mode") == "bulk":
            settings.pop("groupby", None)
    elif name == "chromosome_enrichment":
        made_from = (made_from if found.get("networks") else []) + ([old["also_needs"]] if "also_needs" in old else [])
    return StepEntry(settings, found, results, made_from, {name: asked}, cohort=cohort)
