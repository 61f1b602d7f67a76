"""The settings that each step should have during one call of a public function.

What describes the data is inherited. An option of a method belongs to the call that named it: it lasts until that
function, or one before it, is called again.
"""

from collections.abc import Mapping
from typing import Any

from ._analysis import Analysis
from ._entry import Asked
from ._steps import STEPS, AnyStep, F, S, Step

_REFERENCES = ("reference", "reference_key", "reference_cat")


class Inheritance:
    """What was stored when `called` was called, and the options that have been named since."""

    def __init__(self, analysis: Analysis, called: AnyStep) -> None:
        self._adata, self._called = analysis.adata, called
        # Copied now, since running a step deletes those after it.
        self._stored = {STEPS[name]: analysis.setting_values(STEPS[name]) for name in analysis.entries}
        self._asked: dict[AnyStep, Asked] = {step: {} for step in STEPS.values()}
        self._described: dict[AnyStep, dict[str, Any]] = {step: {} for step in STEPS.values()}
        for name, entry in analysis.entries.items():
            self._asked[STEPS[name]] = {
                caller: options for caller, options in entry.asked.items() if called not in STEPS[caller].chain
            }

    def name_options(self, caller: AnyStep, options: Mapping[str, Any]) -> dict[str, list[AnyStep]]:
        """Hand the options of a call to the steps that they belong to, and say which those are."""
        takers = {name: _takers(caller, name) for name in options}
        for name, steps in takers.items():
            option, value = steps[0].settings.options()[name], options[name]
            if option.convert and (value is not None or name == "rng"):  # rng=None asks for a random seed
                value = option.convert(self._adata, value)
            for step in caller.chain if option.inherited else []:
                self._described[step][name] = value
            for step in [] if option.inherited else steps:
                self._ask(step, caller, name, value)
        return takers

    def _ask(self, step: AnyStep, caller: AnyStep, name: str, value: Any) -> None:
        asked = self._asked[step]
        for other, options in asked.items():
            if STEPS[other] not in caller.chain and caller not in STEPS[other].chain:  # no order ranks the two
                asked[other] = {each: kept for each, kept in options.items() if each != name}
        asked[caller.name] = {**asked.get(caller.name, {}), name: value}

    def asked(self, step: AnyStep) -> Asked:
        """Which function named which options of the method of `step`."""
        return {caller: self._asked[step][caller] for caller in STEPS if self._asked[step].get(caller)}

    def settings(self, step: Step[S, F]) -> S:
        """The settings that `step` should have."""
        method: dict[str, Any] = {}
        for options in self.asked(step).values():
            method = step.settings.override(method, options)
        data: dict[str, Any] = {}
        inherited = _inherited(step)
        for source in self._sources(step):
            names = inherited | _inherited(source)
            data = _redescribed(data, {name: value for name, value in self._stored[source].items() if name in names})
        data = _redescribed(data, self._described[step])
        return step.settings.of({name: data[name] for name in inherited & data.keys()} | method, method.keys())

    def _sources(self, step: AnyStep) -> list[AnyStep]:
        """The stored steps that describe the data for `step`, the latest last."""
        first, called = step.chain[-1], self._called
        related = [each for each in STEPS.values() if each.chain[-1] is first and called not in each.chain[1:]]
        if first.borrows_from:
            related = [first.borrows_from, *(each for each in related if not (each is called is first))]
        return [each for each in related if each in self._stored]


def _inherited(step: AnyStep) -> set[str]:
    return {name for name, option in step.settings.options().items() if option.inherited}


def _takers(caller: AnyStep, name: str) -> list[AnyStep]:
    """The nearest step that has an option or, if it is inherited or shared, all that have it."""
    steps = [step for step in caller.chain if name in step.settings.options()]
    if not steps or (option := steps[0].settings.options()[name]).derived:
        raise TypeError(f"{caller.name}() got an unexpected keyword argument {name!r}.")
    return steps if option.inherited or option.shared else steps[:1]


def _redescribed(older: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """`newer` over `older`. One reference replaces another; `scale` goes with its layer, `adapt` with its model."""

    def changes(name: str) -> bool:
        return name in newer and bool(newer[name] != older.get(name))

    dropped: tuple[str, ...] = _REFERENCES if newer.get("reference") is not None or changes("reference_key") else ()
    dropped += ("scale",) if changes("layer") or changes("use_raw") else ()
    dropped += ("adapt",) if changes("model") else ()
    return {name: value for name, value in older.items() if name not in dropped} | dict(newer)
