"""A scripted model that answers at a steady rate, in the form that it is asked for."""

import json
import re
from typing import Any

_EVERY = 2
"""It makes a statement of every second message that a person writes."""
_A_CARD = 4


def reply(request: dict[str, Any]) -> str:
    instructions, text = (message["content"] for message in request["messages"])
    if "New statements:" not in text:
        return json.dumps({"cards": _cards(text)}, ensure_ascii=False)
    # A schema that is enforced has every field written.
    is_brief = "Leave out" in instructions and "response_format" not in request
    return json.dumps({"decisions": _decisions(text, is_brief=is_brief)}, ensure_ascii=False)


def _cards(text: str) -> list[dict[str, Any]]:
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
        cards.append(about | {"tags": ["life"], "statements": statements[at : at + _A_CARD]})
    return cards


def _decisions(text: str, *, is_brief: bool) -> list[dict[str, Any]]:
    rows = []
    for n, words in re.findall(r"(?m)^\[(\d+)\] (?:\(.*?\) )?(.*)", text.partition("New statements:")[2]):
        subject = words.partition(":")[0][:20]
        links = [{"type": "likes", "name": words.split()[-1], "kind": "thing"}] if int(n) % 3 == 0 else []
        row = {"statement": int(n), "action": "create", "target": 0, "also_ends": [], "closes": [], "text": ""}
        row |= {"area": "wiki", "subject": subject, "subject_kind": "person", "links": links, "tags": ["life"]}
        rows.append({key: value for key, value in (row | {"confidence": 0.9}).items() if value or not is_brief})
    return rows
