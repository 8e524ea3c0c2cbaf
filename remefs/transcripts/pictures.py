"""The pictures that a record of a transcript holds."""

import base64
import contextlib
from collections.abc import Iterator
from typing import Any

_TYPE_KEYS = ("media_type", "mimeType", "mime_type")
_OF_TOOLS = ("toolUseResult", "toolCalls", "tool_calls", "functionResponse")
_TOOL_ENDINGS = ("tool", "tool_result", "toolresult", "call_output", "tool_use", "tool_call_end")


def may_hold_pictures(line: str) -> bool:
    return "image/" in line or "image\\/" in line


def pictures_in(record: Any) -> Iterator[bytes]:
    """Those that were sent in a message. What tools return is left out, as their text is."""
    waiting = [record]
    while waiting:
        value, encoded = waiting.pop(), ""
        if isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, str) and value.startswith("data:image/") and not value.startswith("data:image/svg"):
            encoded = value.partition(";base64,")[2]
        elif isinstance(value, dict) and not _is_a_tools(value):
            is_picture = any(str(value.get(key)).startswith("image/") for key in _TYPE_KEYS)
            if is_picture and isinstance(data := value.get("data"), str) and not data.startswith("data:"):
                encoded = data
            else:
                waiting += reversed([item for key, item in value.items() if key not in _OF_TOOLS])
        with contextlib.suppress(ValueError):
            if picture := base64.b64decode(encoded):
                yield picture


def _is_a_tools(value: dict[str, Any]) -> bool:
    kinds = (value.get("type"), value.get("role"))
    return any(isinstance(kind, str) and kind.lower().endswith(_TOOL_ENDINGS) for kind in kinds)
