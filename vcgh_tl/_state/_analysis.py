"""One analysis in an AnnData object, as it is stored. Whether it is up to date is not asked here."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from anndata import AnnData
from scipy import sparse

from ._entry import BOOKKEEPING, FORMAT_VERSION, Fingerprint, StepEntry, named_columns
from ._lazy import loaded, with_tables
from ._migrations import from_format_1
from ._positions import ANNOTATION, genome_of
from ._records import IN_SLOT
from ._slots import SLOTS, Slot, Slots
from ._steps import LOD_SCAN, STEPS, AnyStep, F, S, Step

T = TypeVar("T")


def is_analysis(entry: Any) -> bool:
    """Whether an item of `uns` is an analysis, or what `ad.concat` has left of one."""
    if not isinstance(entry, Mapping):
        return False
    parts = [entry[name] for name in ("params", "steps") if isinstance(entry.get(name), Mapping)]
    if "format_version" in entry:
        return bool(parts)
    return any(parts) and all(name in STEPS for part in parts for name in part)


class Analysis(Slots):
    """The slots and the bookkeeping under one `key`."""

    def __init__(self, adata: AnnData, key: str) -> None:
        if not isinstance(key, str) or not key or "/" in key:
            raise ValueError(f"key must be a non-empty string without '/', which h5ad and zarr cannot store: {key!r}.")
        if key == ANNOTATION or (key in adata.uns and not is_analysis(adata.uns[key])):
            raise ValueError(f"uns[{key!r}] holds something else. Choose another key=.")
        self.adata, self.key = with_tables(adata), key
        self.load()

    def load(self) -> None:
        """Read the bookkeeping from the object."""
        adata, stored = self.adata, self.adata.uns.get(self.key, {})
        books = {name: loaded(stored[name]) for name in BOOKKEEPING if name in stored}
        if (version := books.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
            raise ValueError(
                f"uns[{self.key!r}] has format {version}, from a later release. Upgrade vcgh_tl to read it."
            )
        self._tables = {name: value for name, value in stored.items() if name not in BOOKKEEPING}
        self._values: dict[Slot[Any], Any] = {}
        params, steps = books.get("params", {}), books.get("steps", {})
        if version == 1:
            self.entries, self.fingerprint = from_format_1(adata, self.key, params)
            return
        self.entries = {name: StepEntry.of(params.get(name, {}), steps[name]) for name in STEPS if name in steps}
        names, label = books.get("fingerprint", {}), f"{self.key}_fingerprint"
        self.fingerprint = Fingerprint(
            int(names["stamp"]) if "stamp" in names else None,
            named_columns(adata.obsm.get(label), names.get("rows", ())),
            named_columns(adata.varm.get(label), names.get("columns", ())),
        )

    def save(self) -> None:
        """Write the bookkeeping and the tables to the object."""
        adata, label, prints = self.adata, f"{self.key}_fingerprint", self.fingerprint
        for holder, columns in ((adata.obsm, prints.rows), (adata.varm, prints.columns)):
            if columns and self.entries:
                holder[label] = np.stack(list(columns.values()), axis=1)
            elif label in holder:
                del holder[label]
        names = {"rows": np.array(list(prints.rows), object), "columns": np.array(list(prints.columns), object)}
        # A new dictionary each time: subsets and shallow copies share the old one.
        adata.uns[self.key] = {
            **loaded(self._tables),
            "format_version": FORMAT_VERSION,
            "params": {name: dict(entry.params) for name, entry in self.entries.items()},
            "steps": {name: entry.stored() for name, entry in self.entries.items()},
            "fingerprint": names if prints.stamp is None else {"stamp": prints.stamp, **names},
        }

    @property
    def genome(self) -> str:
        """The build of the gene positions, or "" if it is not known."""
        return genome_of(self.adata)

    @property
    def is_cells(self) -> bool:
        """Whether the stored ratios are those of cells, and no scan has set them aside for the user's own calls."""
        return self.holds(Slots.cell_ratio) and not (self.has(LOD_SCAN) and self.settings(LOD_SCAN).calls is not None)

    def _place(self, slot: Slot[Any]) -> tuple[Any, str]:
        holder = self._tables if slot.place == "uns" else getattr(self.adata, slot.place)
        return holder, slot.label.format(key=self.key)

    def holds(self, slot: Slot[Any]) -> bool:
        """Whether a result is there, as in `holds(Results.log2)`."""
        holder, label = self._place(slot)
        entry = self.entries.get(slot.step.name)
        return entry is not None and slot.name in entry.results and label in holder

    def has(self, step: AnyStep) -> bool:
        """Whether all that `step` stored is still there."""
        entry = self.entries.get(step.name)
        return entry is not None and bool(entry.results) and all(self.holds(SLOTS[name]) for name in entry.results)

    def steps(self) -> list[AnyStep]:
        """The steps that have results, in the order of a workflow."""
        return [step for step in STEPS.values() if self.has(step)]

    def made_from(self, step: AnyStep) -> list[AnyStep]:
        """The steps whose results `step` used."""
        return [STEPS[name] for name in self.entries[step.name].made_from]

    def missing(self, step: AnyStep) -> KeyError:
        """The error for a step that has not run."""
        return KeyError(f"There are no results of `{step.call}` under key={self.key!r}. Run it first.")

    def read(self, slot: Slot[T]) -> T:
        """The value in a slot, in memory."""
        return self.read_unchecked(slot)

    def read_unchecked(self, slot: Slot[T]) -> T:
        """The value in a slot, even if it is out of date."""
        if slot not in self._values:
            if not self.holds(slot):
                raise self.missing(slot.step)
            holder, label = self._place(slot)
            standard = {np.ndarray: np.asarray, sparse.csr_array: sparse.csr_array}
            convert, value = slot.decode or standard.get(slot.kind), loaded(holder[label])
            self._values[slot] = convert(value) if convert else value
        return self._values[slot]

    def put(self, slot: Slot[T], value: T) -> str:
        """Store a value, and say where. Tables reach the object with `save`."""
        holder, label = self._place(slot)
        holder[label] = slot.encode(value) if slot.encode else value
        return f"uns[{self.key!r}][{label!r}]" if slot.place == "uns" else f"{slot.place}[{label!r}]"

    def setting_values(self, step: AnyStep) -> dict[str, Any]:
        """The settings that `step` ran with, by name. One whose slot has been lost is `IN_SLOT`."""
        values = step.settings.values_in(self.entries[step.name].params)
        for name, option in step.settings.options().items():
            if option.slot and values.get(name) == IN_SLOT and self.holds(SLOTS[option.slot]):
                values[name] = self.read_unchecked(SLOTS[option.slot])
        return values

    def settings(self, step: Step[S, F]) -> S:
        """The settings that `step` ran with."""
        if not self.has(step):
            raise self.missing(step)
        return step.settings(**self.setting_values(step))

    def found(self, step: Step[S, F]) -> F:
        """What `step` found out."""
        if not self.has(step):
            raise self.missing(step)
        return step.found(**step.found.values_in(self.entries[step.name].found))

    def owns(self, column: str) -> bool:
        """Whether a column of `obs` is one that this analysis writes."""
        return any(slot.place == "obs" and self._place(slot)[1] == column for slot in SLOTS.values())

    def delete(self, step: AnyStep) -> None:
        """Delete the results of `step` and of the steps after it. `save` completes this."""
        for later in STEPS.values():
            if later.earlier is step or (later.name in self.entries and step in self.made_from(later)):
                self.delete(later)
        for slot in SLOTS.values():
            if slot.step is step:
                holder, label = self._place(slot)
                self._values.pop(slot, None)
                if label in holder:
                    del holder[label]
        self.entries.pop(step.name, None)
        for columns in (self.fingerprint.rows, self.fingerprint.columns):
            for name in [name for name in columns if name.startswith(f"{step.name}.")]:
                del columns[name]


def delete_placed_results(adata: AnnData) -> None:
    """Delete, under every key, the results that depend on where the genes lie."""
    for key in [key for key, entry in adata.uns.items() if is_analysis(entry)]:
        analysis = Analysis(adata, key)
        for step in STEPS.values():
            if step.uses_positions:
                analysis.delete(step)
        analysis.save()
