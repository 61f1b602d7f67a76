"""Frozen dataclasses that can be kept in `uns`, and how the fields of a step's settings are declared."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from types import NoneType
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from anndata import AnnData

IN_SLOT = "<stored apart>"  # stands in `params` for a setting that has a slot of its own


@dataclass(frozen=True)
class Option:
    """How a setting behaves between steps. See `setting`."""

    inherited: bool = False
    labels: bool = False
    shared: bool = False
    derived: bool = False
    slot: str | None = None
    convert: Callable[[AnnData, Any], Any] | None = None


def setting(default: Any, **behaviour: Any) -> Any:
    """Declare a setting that is more than a plain option of the method.

    Parameters
    ----------
    default
        Its value where nobody has named one.
    **behaviour
        `inherited`: it describes the data, so later calls keep it. `labels`: it names a column of `obs`, whose labels
        go into the fingerprint. `shared`: the earlier steps that have it take it too. `derived`: users cannot pass it.
        `slot`: the attribute of `Results` that keeps it, unless it is text or None. `convert`: a function of the object
        and the user's value, which is not None, that gives the setting.
    """
    return field(default=default, metadata={"option": Option(**behaviour)})


def plain(value: Any) -> Any:
    """A value as it is after saving and reloading: a Python scalar, or a list of strings."""
    if isinstance(value, np.generic):
        return value.item()
    return [str(item) for item in value] if pd.api.types.is_list_like(value) else value


def storable(values: Mapping[str, Any]) -> dict[str, Any]:
    """Plain values in the form that files can hold. Those that are None are left out."""
    kept = {name: plain(value) for name, value in values.items() if value is not None}
    return {name: np.array(value, object) if isinstance(value, list) else value for name, value in kept.items()}


@dataclass(frozen=True)
class Record:
    """Named scalars and lists of text. On its own, the findings of a step that has none."""

    @classmethod
    def values_in(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The inverse of `storable`. A field that is absent is None if it may be, and otherwise has its default."""
        nullable = {each.name: None for each in fields(cls) if NoneType in get_args(each.type)}
        return nullable | {each.name: plain(stored[each.name]) for each in fields(cls) if each.name in stored}


@dataclass(frozen=True, eq=False)
class Settings(Record):
    """What a step runs with. Subclasses check their values in `check`."""

    def __post_init__(self) -> None:
        self.check()
        for name, option in self.options().items():
            if option.slot is None:
                self._set(name, plain(getattr(self, name)))

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def check(self) -> None:
        """Refuse values that cannot work, and put the others in their standard form."""

    @classmethod
    def options(cls) -> dict[str, Option]:
        """How each setting behaves."""
        return _options_of(cls)  # type: ignore[arg-type]

    @classmethod
    def override(cls, older: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
        """Options of the method, with the `newer` over the `older`."""
        return {**older, **newer}

    @classmethod
    def of(cls, values: Mapping[str, Any], named: Collection[str]) -> Self:
        """The settings with these `values`. The user has `named` some of them."""
        return cls(**values)

    def applied(self, found: Any) -> Self:
        """Without the settings that had no effect, given what the step found."""
        return self

    def same_as(self, other: Self) -> bool:
        """Whether a run with `other` would repeat one with these."""
        return all(_same(value, getattr(other, name)) for name, value in vars(self).items())

    @property
    def reads_matrix(self) -> bool:
        """Whether the step reads the user's values itself."""
        return False

    @property
    def matrix_layer(self) -> str | None:
        """The layer that holds those values, or None for `X`."""
        return None


@cache
def _options_of(kind: type[Settings]) -> dict[str, Option]:
    return {each.name: each.metadata.get("option", Option()) for each in fields(kind)}


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    return not isinstance(first, np.ndarray) and not isinstance(second, np.ndarray) and bool(first == second)
