"""A note's YAML frontmatter. It is only ever read, and a broken one costs the note nothing."""

from dataclasses import dataclass, field
from typing import Any

from remefs.notes.encoding import clean
from remefs.patterns import regex

MAX_HEADER = 64 * 1024
_MAX_DEPTH = 50
_PAIR = regex(r"((?:[Dd]ate )?[\w-]+)[ \t]*[:：][ \t]*(.*)")
_PLAIN_PAIR = regex(r"(\w[\w-]{0,99}): +(\w.*)")


@dataclass(frozen=True)
class Header:
    """What a note's frontmatter holds."""

    lines: int = 0
    """How many lines it takes, both fences included."""
    fields: dict[str, list[str]] = field(default_factory=dict)
    """By lower-case key. A single value is a list of one."""
    problem: str | None = None

    def values(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self.fields.get(key, ())]


def read_header(lines: list[str]) -> Header:
    first = next((n for n, line in enumerate(lines[:4]) if line.strip()), 0)
    if not lines or lines[first].rstrip() != "---":
        return Header()
    close = next((n for n in range(first + 1, len(lines)) if lines[n].rstrip() in ("---", "...")), None)
    inside = lines[first + 1 : close]
    if inside and not any(_PAIR.match(line) or line.startswith(("{", '"', "'")) for line in inside[:5]):
        return Header()  # A horizontal rule.
    if close is None:
        return Header(0, _salvage(inside), "frontmatter is not closed with ---; read as text")
    try:
        return Header(close + 1, _load("\n".join(inside)))
    except ValueError as refusal:
        error = refusal.__cause__ or refusal
        mark = getattr(error, "problem_mark", None)
        where = f" at line {min(mark.line + first + 2, close)}" if mark else ""
        reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
        return Header(0, _salvage(inside), f"frontmatter is not valid YAML{where} ({reason}); read as text")


def _load(text: str) -> dict[str, list[str]]:
    if len(text) > MAX_HEADER:
        raise ValueError(f"over {MAX_HEADER // 1024} KiB")
    data = _plain_pairs(text) or _parse(text)
    if not isinstance(data, dict):
        raise ValueError("expected key: value lines")
    fields, room = {}, 2 * MAX_HEADER
    for key, value in data.items():
        # Only the top level is read, and within a budget, so aliases are never multiplied out.
        values: list[Any] = value if isinstance(value, list) else [value]
        room -= sum(len(item) + 1 for item in values)
        if room < 0:
            raise ValueError("its aliases repeat too much")
        fields[str(key).lower()] = [clean(item.strip()) for item in values if isinstance(item, str) and item.strip()]
    return fields


def _plain_pairs(text: str) -> dict[str, Any]:
    """Most frontmatter is only `key: some words`, which YAML reads as it stands, ten times slower. Else empty."""
    pairs = {}
    for line in text.split("\n"):
        match = _PLAIN_PAIR.fullmatch(line)
        if not match or not line.isprintable() or ": " in f"{match[2]} " or " #" in line:
            return {}
        pairs[match[1]] = match[2]
    return pairs


def _parse(text: str) -> object:
    import yaml  # Slow to import, and a search seldom needs it.
    from frontmatter.default_handlers import YAMLHandler

    # The base loader leaves every value a string, so `no` and `2024-13-45` are just words.
    loader, depth = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 0
    try:
        # libyaml builds nodes by recursion in C, where running out of stack ends the process.
        for event in yaml.parse(text, Loader=loader) if len(text) > 2 * _MAX_DEPTH else ():
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise ValueError("nested too deeply")
        return YAMLHandler().load(text, Loader=loader) or {}
    except yaml.YAMLError as error:
        raise ValueError from error


def _salvage(lines: list[str]) -> dict[str, list[str]]:
    fields = {}
    for line in lines[:100]:
        if not line.strip():
            break
        if (match := _PAIR.match(line[:1000])) and (value := match[2].strip(" \t\"'[]")):
            fields[match[1].lower()] = [value]
    return fields
