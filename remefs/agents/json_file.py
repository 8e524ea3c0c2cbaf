"""Add to and take from a JSON file, leaving every other character as it was."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from remefs.agents.plan import Plan
from remefs.errors import RemefsError, cause

Place = tuple[str | int, ...]
"""Keys and indexes, from the top."""
_GAP = re.compile(r"[\s,:]*")
_STRING = r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?"""
_COMMENT_OR_STRING = re.compile(rf"(//[^\r\n]*|/\*.*?(?:\*/|\Z))|{_STRING}", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]|[^\s,:\[\]{{}}]+", re.DOTALL)


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class JsonFile:
    """Edits a JSON file within a plan, and keeps its formatting."""

    def __init__(self, plan: Plan, path: Path, dialect: Literal["JSON", "JSONC", "JSON5"] = "JSON") -> None:
        """JSONC is JSON with comments."""
        self._made, self._file, self._dialect = plan.made, plan.open(path), dialect
        self._parse: Callable[[str], Any] = _parse_json5 if dialect == "JSON5" else json.loads
        self.path = self._file.path
        self._read(self._file.text if self._file.text and self._file.text.strip() else "{}\n")
        try:
            self.get((), dict)
        except (ValueError, RecursionError) as error:
            raise RemefsError(
                f"{path} is not {dialect}: {cause(error)}; nothing was changed, so mend it first"
            ) from None

    def get(self, place: tuple[str, ...], kind: type) -> Any:
        """Empty if it is missing."""
        value = self._parse(self._text)
        for depth in range(len(place) + 1):
            if not isinstance(value, wanted := kind if depth == len(place) else dict):
                what = f"{'.'.join(place[:depth]) or 'the top'} is not {'an object' if wanted is dict else 'a list'}"
                raise RemefsError(f"{self._file.path}: {what}; nothing was changed, so mend it first")
            if isinstance(value, dict) and depth < len(place):
                if place[depth] not in value:
                    return kind()
                value = value[place[depth]]
        return value

    def add(self, place: tuple[str, ...], key: str | None, value: Any) -> None:
        """To the object at `place`, or to the list if there is no `key`. What is missing above it is made."""
        if place and place[-1] not in self.get(place[:-1], dict):
            self._made.add(self._name(place))
            self.add(place[:-1], place[-1], [value] if key is None else {key: value})
        else:
            self._splice(*_insertion(self._text, place, key, value))

    def replace(self, place: Place, value: Any) -> None:
        items = _container(self._text, place[:-1])[2]
        item = items[_index(items, place[-1])]
        self._splice(item.value, item.end, json.dumps(value, ensure_ascii=False))

    def remove(self, place: Place) -> None:
        start, end, items = _container(self._text, place[:-1])
        if len(items) == 1:
            self._splice(start + 1, end - 1)
        elif n := _index(items, place[-1]):
            self._splice(items[n - 1].end, items[n].end)
        else:
            self._splice(items[0].start, items[1].start)

    def prune(self, place: tuple[str, ...], kind: type) -> None:
        """Remove what `add` made, from `place` upward, as far as it is empty."""
        if self._name(place) not in self._made or self.get(place, kind):
            return
        if not place:
            if self._whole == self._text:
                self._file.text = None
            return
        if place[-1] in self.get(place[:-1], dict):
            self.remove(place)
        self._made.discard(self._name(place))
        self.prune(place[:-1], dict)

    def require(self, key: str, value: Any) -> None:
        """Add a key at the top, which the file is not valid without."""
        if key not in self.get((), dict):
            self.add((), key, value)
            self._made.add(self._name((key,)))

    def release(self, key: str) -> None:
        """Remove what `require` added, if nothing else is left."""
        if self._name((key,)) in self._made and list(self.get((), dict)) == [key]:
            self.remove((key,))
            self._made.discard(self._name((key,)))
            self.prune((), dict)

    def _read(self, whole: str) -> None:
        """`_text` has spaces in place of comments, so that its offsets hold for the file."""
        self._whole = self._text = whole
        if self._dialect != "JSON":
            self._text = _COMMENT_OR_STRING.sub(lambda found: " " * len(found[1]) if found[1] else found[0], whole)

    def _name(self, place: tuple[str, ...]) -> str:
        return "#".join((str(self._file.path), *place))

    def _splice(self, start: int, end: int, new: str = "") -> None:
        newline = "\r\n" if "\r\n" in self._whole else "\n"
        comments = "".join(f" {one}{newline}" for one in _COMMENT_OR_STRING.findall(self._whole, start, end) if one)
        self._read(self._whole[:start] + comments + new + self._whole[end:])
        self._file.text = self._whole


def _insertion(text: str, place: Place, key: str | None, value: Any) -> tuple[int, int, str]:
    """What to splice in, and between which offsets, to add a last item at `place`."""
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
    return (items[-1].end, items[-1].end, f",{written}") if items else (start + 1, end - 1, written + outer)


def _container(text: str, place: Place) -> tuple[int, int, list[_Item]]:
    start = _skip(text, 0)
    for key in place:
        items = _items(text, start)
        start = items[_index(items, key)].value
    return start, _end(text, start), _items(text, start)


def _index(items: list[_Item], key: str | int) -> int:
    """Of two equal keys the last counts, as it does for every parser."""
    return max(n for n, item in enumerate(items) if item.key == key)


def _items(text: str, start: int) -> list[_Item]:
    items, at = list[_Item](), _skip(text, start + 1)
    while text[at] not in "]}":
        after = _end(text, at) if text[start] == "{" else at
        value = _skip(text, after)
        items.append(_Item(_key(text[at:after]) if after > at else len(items), at, value, _end(text, value)))
        at = _skip(text, items[-1].end)
    return items


def _key(written: str) -> str:
    return written.strip("\"'") if "\\" not in written else str(*_parse_json5(f"{{{written}: 0}}"))


def _end(text: str, start: int) -> int:
    """Of the key or value that starts there, in a text that has parsed."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth:
            return token.end()
    return len(text)


def _parse_json5(text: str) -> Any:
    import json5

    return json5.loads(text)


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at
