"""Where results are stored in an AnnData object, and which depend on which."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from ._logging import logger

FORMAT_VERSION = 1
POSITION_COLUMNS = ["Chromosome", "Start", "End", "cytoband", "arm"]
_ANNOTATION = "vcgh_annotation"
_MAPPINGS = ("layers", "obsm", "varm", "varp", "uns")


class _Step(NamedTuple):
    call: str
    needs: tuple[str, ...]
    slots: dict[str, tuple[str, str]]  # a result's name -> the attribute that holds it, and its name there


def _slots(**attributes: str) -> dict[str, tuple[str, str]]:
    return {
        name: (attribute, name if attribute == "uns" else "{key}_" + name)
        for attribute, names in attributes.items()
        for name in names.split()
    }


_STEPS = {
    "log_ratio": _Step(
        "pp.log_ratio",
        ("positions",),
        _slots(layers="ratio", obs="reference callable pool", var="noise response weight profile")
        | _slots(varm="pool_ratio", uns="pools cell_loci")
        | {"X": ("obsm", "X_{key}")},
    ),
    "ternarize": _Step(
        "tl.ternarize", ("log_ratio",), _slots(layers="ternary") | {"cell_ternary": ("obsm", "{key}_ternary")}
    ),
    "lod_scan": _Step(
        "tl.lod_scan",
        ("positions", "ternarize"),
        _slots(obsm="lod_gain lod_loss", obs="group", uns="loci genes groups log2 segments"),
    ),
    "call_regions": _Step("tl.call_regions", ("lod_scan",), _slots(obs="fraction_altered", uns="regions")),
    "call_aneuploid": _Step("tl.call_aneuploid", ("call_regions",), _slots(obs="ploidy score")),
    "find_clones": _Step("tl.find_clones", ("call_aneuploid",), _slots(obs="clone", uns="clones")),
    "common_regions": _Step("tl.common_regions", ("call_regions",), _slots(uns="common_regions carriers comparison")),
    "candidate_genes": _Step("tl.candidate_genes", ("common_regions",), _slots(uns="candidates")),
    "compare_dna": _Step(
        "tl.compare_dna", ("call_regions",), _slots(uns="concordance concordance_regions unmatched_dna")
    ),
    "combine_dna": _Step(
        "tl.combine_dna", ("lod_scan",), _slots(uns="posterior_log2 posterior_gain posterior_loss dosage")
    ),
    "mutual_information": _Step(
        "tl.mutual_information",
        (),
        _slots(layers="mi_calls", varp="mi mi_sign", var="mi_entropy", obs="mi_counted", uns="mi_histogram"),
    ),
    "relevance_networks": _Step(
        "tl.relevance_networks",
        ("mutual_information",),
        _slots(var="network network_direction", obsm="network_score", uns="networks"),
    ),
    "chromosome_enrichment": _Step(
        "tl.chromosome_enrichment",
        ("positions", "relevance_networks"),
        _slots(uns="enrichment arm_enrichment verdicts"),
    ),
}
_STEP_OF = {name: step for step, spec in _STEPS.items() for name in spec.slots}


class Results:
    """One analysis in an AnnData object. `results["ratio"]` is a stored result, wherever it is kept."""

    def __init__(self, adata: AnnData, key: str) -> None:
        if not isinstance(key, str) or not key or "/" in key:
            raise ValueError(f"key must be a non-empty string without '/', which h5ad and zarr cannot store: {key!r}.")
        if key == _ANNOTATION or (key in adata.uns and not _is_analysis(adata.uns[key])):
            raise ValueError(f"uns[{key!r}] holds something else. Choose another key=.")
        self.adata, self.key = adata, key
        if (version := self._entry.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
            raise ValueError(f"uns[{key!r}] has format {version}, from a later release. Upgrade vcgh_tl to read it.")

    @property
    def _entry(self) -> Mapping[str, Any]:
        return self.adata.uns.get(self.key, {})

    @property
    def genome(self) -> str:
        """The build of the gene positions, or "" if it is not known."""
        return genome_of(self.adata)

    @property
    def is_cells(self) -> bool:
        """Whether the stored ratios are those of cells, and no scan has set them aside for the user's own calls."""
        return "X" in self and "calls" not in self._entry["params"].get("lod_scan", {})

    def _place(self, name: str) -> tuple[Any, str]:
        attribute, label = _STEPS[_STEP_OF[name]].slots[name]
        return (self._entry if attribute == "uns" else getattr(self.adata, attribute)), label.format(key=self.key)

    def __contains__(self, name: str) -> bool:
        record = self._entry.get("params", {}).get(_STEP_OF[name])
        holder, label = self._place(name)
        return record is not None and name in list(record["results"]) and label in holder

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise self._missing(_STEP_OF[name])
        holder, label = self._place(name)
        return holder[label]

    def _missing(self, step: str) -> KeyError:
        return KeyError(f"There are no results of `{_STEPS[step].call}` under key={self.key!r}. Run it first.")

    def has(self, step: str) -> bool:
        """Whether all that `step` stored is still there."""
        record = self._entry.get("params", {}).get(step)
        return record is not None and all(name in self for name in record["results"])

    def settings(self, step: str) -> dict[str, Any]:
        """The settings that `step` ran with. Those that were None are absent."""
        if not self.has(step):
            raise self._missing(step)
        return {name: plain(value) for name, value in self._entry["params"][step].items() if name != "results"}

    def options(self, step: str) -> dict[str, Any]:
        """The arguments that repeat `step`: its settings, less what it found out. Empty if it has not run."""
        settings = self.settings(step) if self.has(step) else {}
        return {name: value for name, value in settings.items() if not name.endswith("_used") and name != "also_needs"}

    def steps(self) -> dict[str, str]:
        """The steps that have results, in the order of a workflow, with their public names: `"tl.lod_scan"`."""
        return {step: spec.call for step, spec in _STEPS.items() if self.has(step)}

    def owns(self, column: str) -> bool:
        """Whether a column of `obs` is one that this analysis writes."""
        slots = (slot for spec in _STEPS.values() for slot in spec.slots.values())
        return any(attribute == "obs" and label.format(key=self.key) == column for attribute, label in slots)

    def store(self, step: str, settings: Mapping[str, Any], **results: Any) -> None:
        """Replace the results of `step`, and delete those that depended on the old ones."""
        self.delete(step)
        entry = {**self._entry, "format_version": FORMAT_VERSION}
        record = {name: plain(value) for name, value in settings.items() if value is not None}
        record = {name: np.array(value, object) if isinstance(value, list) else value for name, value in record.items()}
        entry["params"] = {**entry.get("params", {}), step: {**record, "results": np.array(list(results), object)}}
        added = []
        for name, value in results.items():
            attribute, label = _STEPS[step].slots[name]
            label = label.format(key=self.key)
            (entry if attribute == "uns" else getattr(self.adata, attribute))[label] = value
            added.append(f"uns[{self.key!r}][{label!r}]" if attribute == "uns" else f"{attribute}[{label!r}]")
        # A new dictionary each time: subsets and shallow copies share the old one.
        self.adata.uns[self.key] = entry
        logger.info(f"{_STEPS[step].call} added {', '.join(added)}.")

    def delete(self, step: str) -> None:
        """Delete the results of `step` and of the steps after it."""
        for later, spec in _STEPS.items():
            if step in spec.needs:
                self.delete(later)
        for later, record in self._entry.get("params", {}).items():
            if record.get("also_needs") == step:
                self.delete(later)
        if step not in _STEPS:
            return
        for name, (attribute, _) in _STEPS[step].slots.items():
            holder, label = self._place(name)
            if attribute != "uns" and label in holder:
                del holder[label]
        if step in self._entry.get("params", {}):
            entry = {name: value for name, value in self._entry.items() if _STEP_OF.get(name) != step}
            entry["params"] = {name: value for name, value in entry["params"].items() if name != step}
            self.adata.uns[self.key] = entry


def plain(value: Any) -> Any:
    """A setting as it is after saving and reloading: a Python scalar, or a list of strings."""
    if isinstance(value, np.generic):
        return value.item()
    return [str(item) for item in value] if pd.api.types.is_list_like(value) else value


def _is_analysis(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "format_version" in entry and "params" in entry


def copy_of(adata: AnnData) -> AnnData:
    """A copy in memory."""
    return adata.to_memory(copy=True) if adata.isbacked else adata.copy()


@contextmanager
def editing(adata: AnnData, key: str, copy: bool) -> Iterator[Results]:
    """The analysis to write to. If a step fails, those before it in the same call are undone."""
    if adata.is_view and adata.isbacked and not copy:
        raise ValueError("A view of a backed file cannot hold results. Pass copy=True, or load it with `.to_memory()`.")
    results = Results(copy_of(adata) if copy else adata, key)
    for name in ("obs", "var"):
        if not isinstance(frame := getattr(results.adata, name), pd.DataFrame):  # as `read_lazy` leaves them
            setattr(results.adata, name, frame.to_memory())
    if copy:
        yield results
        return
    if adata.is_view:
        adata.obs = adata.obs.copy()  # anndata's own way to turn a view into an object of its own
    frames = {name: getattr(adata, name).copy() for name in ("obs", "var")}
    mappings = {name: dict(getattr(adata, name)) for name in _MAPPINGS}
    try:
        yield results
    except BaseException:
        adata.obs, adata.var = frames["obs"], frames["var"]
        for name, before in mappings.items():
            now = getattr(adata, name)
            for label in set(now) - set(before):
                del now[label]
            now.update({label: value for label, value in before.items() if now.get(label) is not value})
        raise


def store_positions(adata: AnnData, positions: pd.DataFrame, *, genome: str, gene_key: str) -> None:
    """Write gene positions to `var`, with their build and the column that named the genes ("" for none)."""
    for column in POSITION_COLUMNS:
        adata.var[column] = positions[column].array
    adata.uns[_ANNOTATION] = {"genome": genome, "gene_key": gene_key}
    for key in [key for key, entry in adata.uns.items() if _is_analysis(entry)]:
        Results(adata, key).delete("positions")


def has_positions(adata: AnnData) -> bool:
    """Whether `pp.annotate_genes` has placed the genes."""
    return _ANNOTATION in adata.uns and all(column in adata.var for column in POSITION_COLUMNS)


def genome_of(adata: AnnData) -> str:
    """The build of the gene positions, or "" if it is not known."""
    return str(adata.uns.get(_ANNOTATION, {}).get("genome", ""))


def gene_names(adata: AnnData) -> pd.Index:
    """The identifiers that placed the genes: `var_names`, or the column that `gene_key` named."""
    column = str(adata.uns.get(_ANNOTATION, {}).get("gene_key", ""))
    return pd.Index(adata.var[column].astype(object).fillna("")).astype(str) if column in adata.var else adata.var_names


def mark_positions_as_own(adata: AnnData) -> None:
    """Record that the stored positions are the user's own coordinates, which a later lookup must not replace."""
    adata.uns[_ANNOTATION]["own"] = True


def positions_were_looked_up(adata: AnnData) -> bool:
    """Whether the position columns of `var` came from a gene table or an annotation, and not from the user."""
    return _ANNOTATION in adata.uns and not adata.uns[_ANNOTATION].get("own", False)
