"""Add to and take from a JSON document's text, leaving every other character as it was. Pure."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Place = Sequence[str | int]
"""Keys and indexes, from the top."""
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def insert(text: str, place: Place, key: str | None, value: Any) -> str:
    """At the end of the object at `place`, or of the list if there is no `key`."""
    start, end, items = _container(text, place)
    unit = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = newline + re.split(r"\S", text[text.rfind("\n", 0, start) + 1 :], maxsplit=1)[0]
    lead = text[start + 1 : items[0].start] if items else outer + unit
    if "\n" in lead:
        lead = newline + lead.rpartition("\n")[2]
        written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", lead)
    else:
        lead, written = " ", json.dumps(value, ensure_ascii=False)
    written = lead + ("" if key is None else f"{json.dumps(key)}: ") + written
    if items:
        return f"{text[: items[-1].end]},{written}{text[items[-1].end :]}"
    return f"{text[: start + 1]}{written}{outer}{text[end - 1 :]}"


def remove(text: str, place: Place) -> str:
    start, end, items = _container(text, place[:-1])
    n = _index(items, place[-1])
    if len(items) == 1:
        return text[: start + 1] + text[end - 1 :]
    return text[: items[n - 1].end] + text[items[n].end :] if n else text[: items[0].start] + text[items[1].start :]


def replace(text: str, place: Place, value: Any) -> str:
    items = _container(text, place[:-1])[2]
    item = items[_index(items, place[-1])]
    return text[: item.value] + json.dumps(value, ensure_ascii=False) + text[item.end :]


def _container(text: str, place: Place) -> tuple[int, int, list[_Item]]:
    start = _skip(text, 0)
    for key in place:
        items = _items(text, start)
        start = items[_index(items, key)].value
    return start, _DECODER.raw_decode(text, start)[1], _items(text, start)


def _index(items: list[_Item], key: str | int) -> int:
    """Of two equal keys the last counts, as it does for every parser."""
    return max(n for n, item in enumerate(items) if item.key == key)


def _items(text: str, start: int) -> list[_Item]:
    items, at = list[_Item](), _skip(text, start + 1)
    while text[at] not in "]}":
        key, after = _DECODER.raw_decode(text, at) if text[start] == "{" else (len(items), at)
        value = _skip(text, after)
        items.append(_Item(key, at, value, _DECODER.raw_decode(text, value)[1]))
        at = _skip(text, items[-1].end)
    return items


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at
