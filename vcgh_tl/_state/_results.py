"""Reading results, which are refused if they are out of date."""

from typing import TypeVar

from ._analysis import Analysis
from ._slots import Slot
from ._staleness import Stale, changed_input, cohort_digest, has_foreign_rows
from ._steps import LOD_SCAN, LOG_RATIO, TERNARIZE, AnyStep

T = TypeVar("T")

_OTHER_ROWS = "other rows than these"


class Results(Analysis):
    """One analysis in an AnnData object. `results.ratio` is a stored result, wherever it is kept.

    Each step is checked once, so make a new one for each public call.
    """

    _needs_every_gene = False  # results stay true of the genes that are left, but a step cannot go on from them

    def load(self) -> None:
        """Read the bookkeeping from the object."""
        super().load()
        self._verdicts: dict[AnyStep, Stale | None] = {}

    @property
    def calls_chosen(self) -> bool:
        """Whether the user chose the scan's ternary calls, or they were only written by default."""
        return self.settings(LOD_SCAN).calls is not None or self.settings(TERNARIZE).chosen

    @property
    def rows_stand_alone(self) -> bool:
        """Whether the scan rests on a model that the rows did not refine, so that none may affect another's result."""
        ratios = None if self.settings(LOD_SCAN).calls is not None else self.settings(LOG_RATIO)
        return ratios is not None and ratios.correct and not ratios.adapts

    def read(self, slot: Slot[T]) -> T:
        """The value in a slot, if it is up to date."""
        if not self.holds(slot):
            raise self.missing(slot.step)
        self._refuse(slot.step, self._stale(slot.step, as_cohort=not slot.survives_subsets))
        return self.read_unchecked(slot)

    def require(self, step: AnyStep) -> None:
        """Raise unless `step` has results that are up to date."""
        if not self.has(step):
            raise self.missing(step)
        self._refuse(step, self._stale(step))

    def is_current(self, step: AnyStep) -> bool:
        """Whether `step` has results that are up to date."""
        return self.has(step) and self._stale(step) is None

    def delete(self, step: AnyStep) -> None:
        """Delete the results of `step` and of the steps after it."""
        super().delete(step)
        self._verdicts.pop(step, None)

    def _refuse(self, step: AnyStep, stale: Stale | None) -> None:
        if stale is not None:
            fix = "Run it again." if stale.step is step else f"Run `{step.call}` again, which repeats it."
            raise ValueError(f"The stored result of `{stale.step.call}` was made from {stale.source}. {fix}")

    def _stale(self, step: AnyStep, *, as_cohort: bool = True) -> Stale | None:
        if step not in self._verdicts:
            self._verdicts[step] = self._judge(step)
        verdict = self._verdicts[step]
        return None if not as_cohort and verdict == Stale(step, _OTHER_ROWS) else verdict

    def _judge(self, step: AnyStep) -> Stale | None:
        if has_foreign_rows(self):
            return Stale(step, "other rows: some of these were not in the scan or step, as after `ad.concat`")
        for earlier in self.made_from(step):
            if earlier.name in self.entries and (stale := self._stale(earlier)):
                return stale
        if source := changed_input(self, step, every_gene=self._needs_every_gene):
            return Stale(step, source)
        cohort = self.has(step) and cohort_digest(self, step)
        return Stale(step, _OTHER_ROWS) if cohort and cohort != self.entries[step.name].cohort else None
