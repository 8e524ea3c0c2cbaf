"""JSON Schema, in the strict subset that chat services accept, and answers that may not keep to it."""

from collections.abc import Iterable
from typing import Any

from remefs.notes.encoding import clean
from remefs.notes.masks import without_keys

TEXT = {"type": "string"}


def record(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def array(items: Any) -> dict[str, Any]:
    return {"type": "array", "items": items}


def choice(words: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def from_row(given: Any, fields: tuple[str, ...]) -> Any:
    """A list of values, which may end with an object of further fields, as one object. Anything else is kept."""
    if not isinstance(given, list) or len(given) < len(fields):
        return given
    return (given[-1] if isinstance(given[-1], dict) else {}) | dict(zip(fields, given, strict=False))


def as_line(value: Any) -> str:
    return without_keys(" ".join(clean(value).split())) if isinstance(value, str) else ""


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
