"""A policy as a file."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

from remefs.errors import RemefsError, Unreadable, cause
from remefs.notes.encoding import decode
from remefs.search.policy import Policy

FORMAT = 1


def encode(policy: Policy) -> str:
    return json.dumps({"format": FORMAT, **dataclasses.asdict(policy)}, ensure_ascii=False, indent=1) + "\n"


def parse(text: str, where: object) -> Policy:
    """Earlier releases also wrote trained weights, which are ignored."""
    try:
        row: dict[str, Any] = json.loads(text)
        if row["format"] != FORMAT:
            raise RemefsError(f"{where} has format {row['format']}, and this remefs reads {FORMAT}; upgrade remefs")
        folders = {str(name): float(bonus) for name, bonus in row.get("folders", {}).items()}
        if not all(math.isfinite(bonus) and abs(bonus) < 1000 for bonus in folders.values()):
            raise ValueError("a weight is too large")
        jargon = {str(term): list(map(str, others)) for term, others in row.get("jargon", {}).items()}
        return Policy(folders, jargon, list(map(str, row.get("favoured", []))))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise RemefsError(f"{where} is not a policy ({cause(error)}); `remefs learn` makes one") from None


def read(file: Path) -> Policy:
    try:
        return parse(decode(file.read_bytes()), file)
    except Unreadable as error:
        raise RemefsError(f"{file}: {error}") from None
