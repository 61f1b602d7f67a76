"""Checking arguments, and deciding whether a stored step can stand in for a requested one."""

from collections.abc import Collection, Iterable, Mapping
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from ._slots import plain

Seed = int | np.random.Generator | None


class Stored(Enum):
    """The default of an option that belongs to an earlier step: keep what that step ran with."""

    STORED = "stored"

    def __repr__(self) -> str:
        return "<stored>"


STORED = Stored.STORED


def given(**options: Any) -> dict[str, Any]:
    """The options that the caller passed."""
    return {name: value for name, value in options.items() if value is not STORED}


def differs(options: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    """Whether any option is not the stored one."""
    return any(plain(value) != settings.get(name) for name, value in options.items())


def merged(stored: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` over `stored`. One kind of reference replaces another, and labels belong to their column."""
    column = stored.get("reference_key")
    replaced = options.get("reference") is not None or options.get("reference_key", column) != column
    dropped = ("reference", "reference_key", "reference_cat") if replaced else ()
    return {name: value for name, value in stored.items() if name not in dropped} | dict(options)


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
