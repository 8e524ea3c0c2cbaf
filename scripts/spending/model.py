"""A scripted model that answers at a steady rate, in the form that it is asked for."""

import json
import re
from typing import Any

_EVERY = 2
"""It makes a statement of every second message that a person writes."""
_A_CARD = 4


def reply(request: dict[str, Any]) -> str:
    instructions, text = (message["content"] for message in request["messages"])
    as_rows = "is a list" in instructions
    if "New statements:" in text:
        answer = {"decisions": _decisions(text, as_rows=as_rows)}
    else:
        answer = {"cards": _cards(text, as_rows=as_rows)}
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":") if as_rows else None)  # As in the examples.


def _cards(text: str, *, as_rows: bool) -> list[dict[str, Any]]:
    said = [found for found in re.findall(r"(?m)^\[(\d+)\] (\w+): (.*)", text) if found[1] != "assistant"]
    statements = []
    for n, speaker, words in said[::_EVERY]:
        sentence = max(re.split(r"(?<=[.!?]) ", words), key=len)[:200]
        quote = " ".join(sentence.split()[:6])
        statements.append({"lines": [int(n)], "quote": quote, "text": f"{speaker}: {sentence}", "kind": "fact"})
    cards = []
    for at in range(0, len(statements), _A_CARD):
        words = str(statements[at]["text"]).split()
        about = {"topic": " ".join(words[:3]), "description": " ".join(words[:12]), "keywords": words[1:4]}
        rows = [list(each.values()) if as_rows else each for each in statements[at : at + _A_CARD]]
        cards.append(about | {"tags": ["life"], "statements": rows})
    return cards


def _decisions(text: str, *, as_rows: bool) -> list[Any]:
    rows: list[Any] = []
    for n, words in re.findall(r"(?m)^\[(\d+)\] (?:\(.*?\) )?(.*)", text.partition("New statements:")[2]):
        subject = words.partition(":")[0][:20]
        links = [{"type": "likes", "name": words.split()[-1], "kind": "thing"}] if int(n) % 3 == 0 else []
        row = {"statement": int(n), "action": "create", "area": "wiki", "subject": subject, "subject_kind": "person"}
        row |= {"tags": ["life"], "confidence": 0.9}
        if as_rows:
            rows.append([*row.values(), *([{"links": links}] if links else [])])
        else:
            rows.append(row | {"target": 0, "also_ends": [], "closes": [], "text": "", "links": links})
    return rows
