"""Checking arguments."""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ._core.kernels import Array

Seed = int | np.random.Generator | None
Names = str | Sequence[str] | None


class Stored(Enum):
    """The default of an option that belongs to an earlier step: keep what that step ran with."""

    STORED = "stored"

    def __repr__(self) -> str:
        return "<stored>"


STORED = Stored.STORED


class _UsualSeed(int):
    """The 0 of a signature, as opposed to `rng=0` in a call: only that one overrules the seed of an earlier step."""


USUAL_SEED = _UsualSeed(0)


def given(**options: Any) -> dict[str, Any]:
    """The options that the caller passed."""
    return {name: value for name, value in options.items() if value is not STORED and value is not USUAL_SEED}


def seed_of(rng: Seed) -> int:
    """A number that can be stored, and that repeats the run when it is passed as `rng`."""
    if not isinstance(rng, int | np.integer):
        return int(np.random.default_rng(rng).integers(2**31))
    if not 0 <= int(rng) < 2**63:  # files cannot store a larger one
        raise ValueError(f"rng must be a whole number from 0 to 2**63 - 1, or a Generator, not {rng!r}.")
    return int(rng)


def as_list(values: Any) -> list[Any]:
    """A list from one value or many."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise unless `value` is one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name}={value!r} is not one of {', '.join(map(repr, choices))}.")


def check_between(name: str, value: Any, low: float, high: float = np.inf, *, closed: bool = False) -> None:
    """Raise unless `value` is a number above `low` (or at it, if `closed`) and at most `high`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not low <= float(value) <= high
        or (value == low and not closed)
    ):
        limits = f"{'at least' if closed else 'above'} {low}" + (f" and at most {high}" if high < np.inf else "")
        raise ValueError(f"{name} must be a number {limits}, not {value!r}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    """Raise unless `value` is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def positions_of(index: pd.Index, names: Names, what: str) -> Array:
    """Where `names` stand in `index`, in their order. All of it for None."""
    if names is None:
        return np.arange(len(index))
    wanted = as_list(names)
    found, missing = index.get_indexer_non_unique(pd.Index(wanted, dtype=object))
    if len(missing):
        raise KeyError(f"Unknown {what}: {[wanted[i] for i in missing[:10]]}. The names are like {list(index[:3])}.")
    return found
