"""JSON Schema, in the strict subset that chat services accept."""

from collections.abc import Iterable
from typing import Any

TEXT = {"type": "string"}


def record(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def array(items: Any) -> dict[str, Any]:
    return {"type": "array", "items": items}


def choice(words: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}
