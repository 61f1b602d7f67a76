"""Running a step, and the earlier steps whose stored results will not do."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from anndata import AnnData

from .. import _rows
from .._logging import logger
from ._entry import Fingerprint, StepEntry
from ._inheritance import Inheritance
from ._lazy import load_tables
from ._positions import has_positions
from ._raw import on_raw
from ._records import IN_SLOT, Settings, storable
from ._results import Results
from ._slots import SLOTS, Slot
from ._staleness import cohort_digest, has_foreign_rows, take_fingerprint
from ._steps import LOG_RATIO, STEPS, AnyStep, F, S, Step

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

_MAPPINGS = ("layers", "obsm", "varm", "varp", "uns")
_POSITIONS = "pp.annotate_genes"
_COMPUTE: dict[str, Callable[..., Any]] = {}  # the public modules fill this, since they cannot be imported from here


def computes(step: Step[S, F]) -> Callable[[Callable[["Run", S], F | None]], Callable[["Run", S], F | None]]:
    """Name the function that does the work of `step`: it assigns to the step's slots, and returns its findings."""

    def register(function: Callable[["Run", S], F | None]) -> Callable[["Run", S], F | None]:
        _COMPUTE[step.call] = function
        return function

    return register


def places_genes(function: Function) -> Function:
    """Name the function that gives genes their positions."""
    _COMPUTE[_POSITIONS] = function
    return function


def run(
    step: Step[S, F],
    adata: AnnData,
    options: Mapping[str, Any],
    *,
    key: str,
    copy: bool,
    compute: Callable[["Run", S], F | None] | None = None,
) -> AnnData | None:
    """Do a call of a public function, with the `options` that it names for `step` and for those before it.

    A step with inputs that are not stored, such as DNA, passes its `compute` here. No later step can repeat it.
    """
    with (
        _editing(adata, copy) as edited,
        on_raw(edited, key) if _reads_raw(edited, key, step, options) else nullcontext(edited) as target,
    ):
        Run(target, key, step).call(options, compute or _COMPUTE[step.call])
    return edited if copy else None


def _reads_raw(adata: AnnData, key: str, step: AnyStep, options: Mapping[str, Any]) -> bool:
    analysis = Results(adata, key)
    before = LOG_RATIO.name in analysis.entries and analysis.setting_values(LOG_RATIO).get("use_raw", False)
    return step.chain[-1] is LOG_RATIO and bool(options.get("use_raw", before))


@dataclass
class _Running:
    """A step whose results are not stored yet."""

    settings: Settings
    made_from: list[AnyStep] = field(default_factory=list)
    values: dict[Slot[Any], Any] = field(default_factory=dict)


class Run(Results):
    """The results during one call of a public function."""

    _needs_every_gene = True

    def __init__(self, adata: AnnData, key: str, called: AnyStep) -> None:
        super().__init__(adata, key)
        self._called, self._inheritance = called, Inheritance(self, called)
        self._running: dict[AnyStep, _Running] = {}
        self._settled: set[AnyStep] = set()

    def call(self, options: Mapping[str, Any], compute: Callable[..., Any]) -> None:
        """Run the step that was called."""
        takers = self._inheritance.name_options(self._called, options)
        if has_foreign_rows(self):
            if self.entries:
                logger.info("Some rows were not analysed with the others, as after `ad.concat`. Starting afresh.")
            for step in STEPS.values():
                self.delete(step)
            self.fingerprint = Fingerprint()
            self.save()
        self._compute(self._called, self._inheritance.settings(self._called), compute)
        if unused := sorted(name for name, steps in takers.items() if self._settled.isdisjoint(steps)):
            raise ValueError(
                f"calls= are used as given, so {', '.join(unused)} would have no effect. Leave that out, "
                "or scan the expression with calls=None."
            )

    def ensure(self, step: AnyStep, **options: Any) -> None:
        """Make sure of the results of an earlier step, which the running one uses. `options` count as a call of it."""
        self._inheritance.name_options(step, options)
        self._settle(step)
        next(reversed(self._running.values())).made_from.append(step)

    def ensure_positions(self) -> None:
        """Place the genes, unless that has been done."""
        if not has_positions(self.adata):
            logger.info(f"Running {_POSITIONS} with its defaults.")
            _COMPUTE[_POSITIONS](self.adata)
            self.load()

    def settings(self, step: Step[S, F]) -> S:
        """The settings that `step` ran with, or is running with."""
        return self._running[step].settings if step in self._running else super().settings(step)  # type: ignore[return-value]

    def inherited(self, step: Step[S, F]) -> S:
        """The settings that `step` would run with now."""
        return self._inheritance.settings(step)

    def check_groupby(self, groupby: str | None, option: str = "groupby") -> None:
        """Refuse a column that is missing, or that this run would delete."""
        if groupby is not None:
            _rows.obs_column(self.adata, option, groupby)
            if self.owns(groupby):
                raise ValueError(
                    f"{option}={groupby!r} is a result that this run replaces. Copy it to another column first."
                )

    def write(self, slot: Slot[T], value: T) -> None:
        """Give a slot its value. It is stored, and can be read, once its step has finished."""
        if slot.step not in self._running:
            super().write(slot, value)
        if slot.kind is np.ndarray and np.ndim(value) != slot.dimensions.count(" x ") + 1:  # type: ignore[arg-type]
            raise TypeError(f"{slot.name} must be {slot.dimensions}.")
        self._running[slot.step].values[slot] = value

    def _settle(self, step: AnyStep) -> None:
        if step in self._settled:
            return
        settings = self._inheritance.settings(step)
        if reason := self._why_run(step, settings):
            logger.info(f"Running {step.call}, since {reason}.")
            self._compute(step, settings, _COMPUTE[step.call])
        else:
            self.entries[step.name] = replace(self.entries[step.name], asked=self._inheritance.asked(step))
            self._settled.add(step)

    def _why_run(self, step: AnyStep, settings: Settings) -> str | None:
        if not self.has(step) or (step.uses_positions and not has_positions(self.adata)):
            return "it has no results"
        if not settings.applied(self.found(step)).same_as(self.settings(step)):
            return "its results were made with other options"
        for earlier in self.made_from(step):
            self._settle(earlier)
            if not self.has(step):
                return f"{earlier.call} ran again"
        stale = self._stale(step)
        return f"its results were made from {stale.source}" if stale else None

    def _compute(self, step: AnyStep, settings: Settings, compute: Callable[..., Any]) -> None:
        for name, value in vars(settings).items():
            if isinstance(value, str) and value == IN_SLOT:
                raise ValueError(f"The object no longer holds the {name}= of `{step.call}`. Pass it again.")
        self._running[step] = _Running(settings)
        try:
            found = compute(self, settings) or step.found()
        finally:
            running = self._running.pop(step)
        self._store(step, settings.applied(found), vars(found), running)
        self._settled.add(step)

    def _store(self, step: AnyStep, settings: Settings, found: Mapping[str, Any], running: _Running) -> None:
        params = dict(vars(settings))
        for name, option in settings.options().items():
            if option.slot and not isinstance(params[name], str | None):
                running.values[SLOTS[option.slot]], params[name] = params[name], IN_SLOT
        self.delete(step)
        added = [self.put(slot, value) for slot, value in running.values.items()]
        self.entries[step.name] = entry = StepEntry(
            storable(params),
            storable(found),
            [slot.name for slot in running.values],
            list(dict.fromkeys(earlier.name for earlier in running.made_from)),
            self._inheritance.asked(step),
            self.adata.n_vars,
        )
        take_fingerprint(self, step, settings)
        self._verdicts[step] = None
        self.entries[step.name] = replace(entry, cohort=cohort_digest(self, step))
        self.save()
        logger.info(f"{step.call} added {', '.join(added)}.")


def delete_stale_results(adata: AnnData, key: str) -> None:
    """Delete the results that are out of date."""
    results = Results(adata, key)
    for step in results.steps():
        if results.has(step) and not results.is_current(step):
            logger.warning(f"Left out the stored results of `{step.call}`, which were made from other data.")
            results.delete(step)
            results.save()


def copy_of(adata: AnnData) -> AnnData:
    """A copy in memory."""
    return adata.to_memory(copy=True) if adata.isbacked else adata.copy()


@contextmanager
def _editing(adata: AnnData, copy: bool) -> Iterator[AnnData]:
    """The object to write to. If a step fails, those before it in the same call are undone."""
    if adata.is_view and adata.isbacked and not copy:
        raise ValueError("A view of a backed file cannot hold results. Pass copy=True, or load it with `.to_memory()`.")
    adata = copy_of(adata) if copy else adata
    load_tables(adata)
    if copy:
        yield adata
        return
    if adata.is_view:
        adata.obs = adata.obs.copy()  # anndata's own way to turn a view into an object of its own
    frames = {name: getattr(adata, name).copy() for name in ("obs", "var")}
    mappings = {name: dict(getattr(adata, name)) for name in _MAPPINGS}
    try:
        yield adata
    except BaseException:
        adata.obs, adata.var = frames["obs"], frames["var"]
        for name, before in mappings.items():
            now = getattr(adata, name)
            for label in set(now) - set(before):
                del now[label]
            now.update({label: value for label, value in before.items() if now.get(label) is not value})
        raise
