"""Turn what a person wrote in the settings into typed values, or say what is wrong with it."""

import dataclasses
import difflib
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from remefs.errors import RemefsError

T = TypeVar("T")
_MOST = 10**12


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and which one may have been meant."""
    names = sorted(known)
    lowered = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(name[:200].lower(), lowered, n=1, cutoff=0.5)
    advice = f"did you mean {lowered[nearest[0]]!r}?" if nearest else f"use {', '.join(names)}"
    return f"unknown {kind} {name[:200]!r}; {advice}"


def spelled(values: Mapping[str, Any], where: str) -> dict[str, Any]:
    """A table with its keys in lower case."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        if key.lower() in found:
            raise RemefsError(f"{where}: {key} is there twice, in different letter case; keep one")
        found[key.lower()] = value
    return found


def one_of(*choices: str, default: Any = None) -> Any:
    """A field that takes these words only; the first, unless it has another default."""
    return dataclasses.field(default=choices[0] if default is None else default, metadata={"choices": choices})


def updated(base: T, values: Any, where: str) -> T:
    """A frozen dataclass with some fields replaced. Each value must suit the field's present one."""
    if not isinstance(values, Mapping):
        raise RemefsError(f"{where} must be a table of settings")
    fields = {field.name: field for field in dataclasses.fields(base) if field.repr}  # type: ignore[arg-type]
    changes = {}
    for key, value in spelled(values, where).items():
        if key not in fields:
            raise RemefsError(f"{where}: {unknown('setting', key, fields)}")
        typed = _like(getattr(base, key), value, what := f"{where}: {key}")
        if choices := fields[key].metadata.get("choices"):
            words = tuple(_choice(word, choices, what) for word in (typed if isinstance(typed, tuple) else [typed]))
            typed = words if isinstance(typed, tuple) else words[0]
        changes[key] = typed
    return dataclasses.replace(base, **changes)  # type: ignore[type-var]


def _choice(word: str, choices: tuple[str, ...], what: str) -> str:
    chosen = unicodedata.normalize("NFKC", word).strip().lower()
    if "on" in choices:
        chosen = {"true": "on", "yes": "on", "false": "off", "no": "off"}.get(chosen, chosen)
    if chosen not in choices:
        raise RemefsError(f"{what}: {unknown('value', word, choices)}")
    return chosen


def _like(model: Any, value: Any, what: str) -> Any:
    if isinstance(value, bool):
        value = "on" if value else "off"
    if isinstance(model, str):
        if not isinstance(value, str) or (model and not value):
            raise RemefsError(f"{what} must be text in quotes, not {value!r}")
        return value.lower() if value.lower() in ("on", "off") else value
    if isinstance(model, tuple):
        return tuple(_like("text", item, what) for item in (value if isinstance(value, list) else [value]))
    if isinstance(model, dict):
        if not isinstance(value, dict):
            raise RemefsError(f"{what} must be a table such as {{ digest = 2 }}, not {value!r}")
        return {key: _like(0.0, item, f"{what}.{key}") for key, item in value.items()}
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = -1
    if not 0 <= number <= _MOST:
        raise RemefsError(f"{what} must be a number, 0 or more and of 12 digits at most, not {value!r:.80}")
    if isinstance(model, int) and number % 1:
        raise RemefsError(f"{what} must be a whole number, not {value!r}")
    return type(model)(number)
