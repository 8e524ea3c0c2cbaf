"""Chats to dream about, and a scripted model that captures and judges them."""

import json
import re

from remefs.notes.claims import claims_in
from remefs.vault.changes import Author
from tests import chat
from tests.support import put

SOMEONE = Author("ana", "test")
_REWRITTEN = {
    "the meeting is Friday at 3": "The meeting is Friday at 3.",
    "sorry, at 4": "The meeting is Friday at 4.",
    "I live in Porto": "The user lives in Porto.",
    "I have moved to Graz": "The user has moved to Graz.",
    "会议是周五3点": "会议是周五3点。",
    "抱歉，是4点": "会议是周五4点。",
    "我住在波尔图": "用户住在波尔图。",
    "我搬到了格拉茨": "用户搬到了格拉茨。",
}
_ONE_AT_A_TIME = ("meeting|会议", "lives in|moved to|住在|搬到")


def say(root, name, day, *turns):
    rows = [
        {"role": "user", "content": text, "timestamp": f"{day}T09:{n:02}:00"} if isinstance(text, str) else text
        for n, text in enumerate(turns)
    ]
    return put(root, f"session/{name}.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def is_a_dream(request):
    return request["messages"][-1]["content"].startswith("Claims:")


def parts(request):
    """The numbered claims and the numbered statements of a dream's request."""
    halves = request["messages"][-1]["content"].split("New statements:")
    return [{int(n): text for n, text in re.findall(r"(?m)^\[(\d+)\] (?:\(.*?\) )?(.*)", half)} for half in halves]


def judging(decide):
    """A script that captures faithfully. `decide(text, earlier)` gives the fields of each decision."""

    def script(request):
        if not is_a_dream(request):
            lines = chat.numbered(request)
            return chat.answer(chat.card("Talk", *((_REWRITTEN.get(text, text), [n]) for n, text in lines)))
        known, new = parts(request)
        rows = []
        for n, text in new.items():
            rows.append({"statement": n, "action": "create", "confidence": 0.9} | decide(text, dict(known)))
            known[n] = text
        return json.dumps({"decisions": rows})

    return script


@judging
def sensible(text, earlier):
    for subject in _ONE_AT_A_TIME:
        if re.search(subject, text) and (rivals := [n for n, old in earlier.items() if re.search(subject, old)]):
            return {"action": "correct", "target": rivals[-1]}
    return {}


def capture_and_dream(service, **more):
    service.capture_worker.now(redo=False)
    return service.dream_runner.dream(SOMEONE, **more)


def claims(root, under=""):
    """By their words."""
    files = [*root.glob(f"digest/{under}/**/*.md" if under else "digest/**/*.md"), *root.glob("MEMORY*.md")]
    return {claim.text: claim for file in files for _, claim in claims_in(file.read_text().split("\n"))}


def snapshot(root):
    files = [file for file in root.rglob("*") if file.is_file()]
    named = {str(file.relative_to(root)): file for file in files}
    return {
        name: file.read_bytes() for name, file in named.items() if not name.startswith((".remefs/local", "metadata"))
    }
