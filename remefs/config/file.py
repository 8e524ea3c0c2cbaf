"""The settings file as tables, however it was saved, with its misplaced and misspelt names caught."""

import dataclasses
import difflib
import json
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from remefs.config.formats import refuse_newer
from remefs.config.presets import Preset
from remefs.config.rules import Rule
from remefs.config.values import spelled
from remefs.errors import RemefsError, cause

FORMAT = 1
_LARGEST = 256 << 10
_TABLES = {"presets": ("[presets.NAME]", Preset), "rules": ("[rules.TAG]", Rule)}
_KEYS = {table: {field.name for field in dataclasses.fields(kind)} for table, (_, kind) in _TABLES.items()}


def read_tables(file: Path, settings: Collection[str]) -> dict[str, Any]:
    """`settings` are the names that may stand above the first table."""
    values = spelled(_parse(file), str(file))
    refuse_newer(file, values.pop("format", FORMAT), FORMAT)
    for key, value in values.items():
        if problem := _misplaced(key, value, settings):
            raise RemefsError(f"{file}: {problem}")
    return values


def _misplaced(key: str, value: Any, settings: Collection[str]) -> str | None:
    if key in _TABLES:
        for name, table in value.items() if isinstance(value, dict) else ():
            if not isinstance(table, dict):
                return f"[{key}]: {name} must stand under one {_TABLES[key][0]}"
            # TOML gives a line at the end of the file to the last table.
            if stray := next((inner for inner in table if inner.lower() in settings), None):
                return f"[{key}.{name}]: {stray} is a setting of the whole vault; move it above the first table"
    elif home := next((table for table in _TABLES if key in _KEYS[table]), None):
        return f"{key} must stand under a {_TABLES[home][0]}"
    elif isinstance(value, dict):
        if nearest := difflib.get_close_matches(key, _TABLES, 1, 0.6):
            return f"unknown table [{key}]; did you mean {_TABLES[nearest[0]][0]}?"
        return f"unknown table [{key}]; there are only [presets.NAME] and [rules.TAG], and settings stand above them"
    return None


def _parse(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as opened:
            data = opened.read(_LARGEST + 1)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise RemefsError(f"{file}: {cause(error)}") from None
    if len(data) > _LARGEST:
        raise RemefsError(f"{file} is over {_LARGEST >> 10} KiB, which is too large for settings")
    text = data.decode(json.detect_encoding(data), "replace")  # It tells UTF-8, UTF-16 and UTF-32 apart.
    text = re.sub(r"\r\n?", "\n", text.replace("\ufeff", "")).rstrip("\x1a\0")
    # A pasted line often has spaces that TOML does not know around its `=`.
    text = re.sub(r"(?m)^[^=\n\"'#]*+(?:=[^\S\n]*)?", lambda key: re.sub(r"[^\S\n]", " ", key[0]), text)
    try:
        values = tomllib.loads(text)
        if garbled := next((key for key, value in values.items() if "\ufffd" in f"{key}{value}"), None):
            raise RemefsError(f"{file}: {garbled} has letters that are not UTF-8; save the file as UTF-8")
    except (ValueError, RecursionError) as error:
        raise RemefsError(f"{file}: {cause(error)}{_advice(str(error), text)}") from None
    return values


def _advice(error: str, text: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1].strip()
    if line.startswith("["):
        return f': {line[:80]!r}; a name with more than a-z, digits, - and _ goes in quotes, as in [rules."家/茶"]'
    if "\\" in line:
        return f": {line[:80]!r}; put text that has a backslash in 'single quotes'"
    return f': {line[:80]!r}; write key = "text" or key = 1.5, with plain quotes' if line else ""
