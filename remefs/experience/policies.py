"""A policy as a file."""

import dataclasses
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from remefs.errors import RemefsError, Unreadable, cause
from remefs.notes.encoding import decode
from remefs.search.policy import Policy

FORMAT = 1
_NUMBERS = ("keep", "signals", "traits", "folders", "cut")
"""Only `folders` is used. Earlier releases trained the others, and a file that has them is still a policy."""


def encode(policy: Policy) -> str:
    return json.dumps({"format": FORMAT, **dataclasses.asdict(policy)}, ensure_ascii=False, indent=1) + "\n"


def parse(text: str, where: object) -> Policy:
    try:
        row: dict[str, Any] = json.loads(text)
        if row["format"] != FORMAT:
            raise RemefsError(f"{where} has format {row['format']}, and this remefs reads {FORMAT}; upgrade remefs")
        numbers = {head: {str(k): float(v) for k, v in row.get(head, {}).items()} for head in _NUMBERS}
        if not all(math.isfinite(value) and abs(value) < 1000 for head in numbers.values() for value in head.values()):
            raise ValueError("a weight is too large")
        jargon = {str(term): list(map(str, others)) for term, others in row.get("jargon", {}).items()}
        return Policy(numbers["folders"], jargon, list(map(str, row.get("favoured", []))))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise RemefsError(f"{where} is not a policy ({cause(error)}); `remefs learn` makes one") from None


def read(file: Path) -> Policy:
    try:
        return parse(decode(file.read_bytes()), file)
    except Unreadable as error:
        raise RemefsError(f"{file}: {error}") from None


def without_folders(policy: Policy, goes: Callable[[str], bool]) -> Policy:
    folders = {name: weight for name, weight in policy.folders.items() if not goes(name)}
    return dataclasses.replace(policy, folders=folders, favoured=[name for name in policy.favoured if not goes(name)])
