"""What was said, from one JSON record of any agent's transcript. Tool traffic and injected text are left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, tzinfo
from typing import Any

from remefs.notes.dates import parse_date
from remefs.notes.encoding import clean

TIME_KEYS = (
    "timestamp",
    "created_at",
    "create_time",
    "time_created",
    "createdAt",
    "timeCreated",
    "created_time",
    "date",
    "time",
)
MACHINES = frozenset(
    ("assistant", "ai", "bot", "model", "agent", "claude", "chatgpt", "gpt", "codex", "gemini", "助手")
)
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant"}
_NOT_TALK = frozenset(
    ("system", "developer", "tool", "function", "toolresult", "tool_result", "custom", "bashexecution")
)
_TEXT_BLOCKS = frozenset(("text", "input_text", "output_text"))
_CODEX_EVENTS = {
    "user_message": "user",
    "agent_message": "assistant",
    "UserMessage": "user",
    "AgentMessage": "assistant",
}
_AGENT_RECORDS = frozenset(("session_meta", "event_msg", "response_item", "file-history-snapshot", "queue-operation"))
_SESSION_RECORDS = frozenset(("user", "assistant", "system", "ai-title", "last-prompt", "permission-mode", "pr-link"))
_INJECTED_TAG = (
    r"system-reminder|command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)|task-notification"
    r"|ide_(?:opened_file|selection)|environment_context|user_instructions|turn_aborted"
    r"|[\w-]{0,30}(?:memory|memories|recalled)[\w-]{0,30}"
)
_OPENING = re.compile(rf"<({_INJECTED_TAG})(?: [^<>]{{0,200}})?>")
_CLOSING = re.compile(r"</([\w-]{1,80})>")
_LONGEST_INLINE = 50_000
_INJECTED = re.compile(
    r"\A# AGENTS\.md instructions.*|\A\[Request interrupted by user[^\]]*\]"
    r"|\ue200[^\ue200\ue201]*\ue201",  # ChatGPT's citation marks.
    re.DOTALL,
)
_LIKE_A_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")
_READS_MEMORY = re.compile(r"search/|view/|digest/|daily/|remefs|(?i:memory|retrieve)")


@dataclass(frozen=True, slots=True)
class Message:
    speaker: str
    text: str
    time: datetime | None
    key: str = ""
    """The same for a message that a file repeats."""
    start_line: int = 0
    end_line: int = 0
    role: str = field(default="", compare=False)
    """An assistant may go by a name of its own."""
    odd_time: str = field(default="", compare=False)
    """As it is written, if it looks like a date and cannot be read as one."""

    @property
    def by_machine(self) -> bool:
        return self.speaker.lower() in MACHINES or self.role in MACHINES


def is_of_a_transcript(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    kind = record.get("type")
    marked = isinstance(kind, str) and (
        kind in _AGENT_RECORDS
        or ("sessionId" in record and (kind in _SESSION_RECORDS or "parentUuid" in record))
        or (kind == "summary" and "leafUuid" in record)
        or (kind == "session" and "cwd" in record)
    )
    return marked or any(True for _ in _spoken(record))


def read_messages(record: Any, zone: tzinfo | None) -> Iterator[Message]:
    """`zone` is the vault's; None is this machine's."""
    for inner, key in _spoken(record) if isinstance(record, dict) else ():
        role = str(inner.get("role") or "").lower()
        text = without_injected(clean(_text(inner.get("content", inner.get("text", inner.get("message"))))))
        if text and role not in _NOT_TALK:
            name = next(
                (inner[k] for k in ("name", "speaker", "author") if isinstance(inner.get(k), str) and inner[k].strip()),
                None,
            )
            speaker = " ".join(clean(name or _ROLES.get(role, role)).split())[:60]
            when = _time(inner, zone) or _time(record, zone)
            # Codex writes each message twice, in records that share no id. The same words on another day are news.
            key = f"{when and when.date()} {speaker} {text}" if key is None else clean(key)
            stamps = () if when else (str(holder.get(name)) for holder in (inner, record) for name in TIME_KEYS)
            odd = next((clean(stamp[:40]) for stamp in stamps if _LIKE_A_DATE.match(stamp)), "")
            yield Message(speaker, text, when, key, role=role, odd_time=odd)


def without_injected(text: str) -> str:
    """Less what a program put there, such as recalled memory."""
    text, kept, at = _INJECTED.sub("", text), [], 0
    closed = set(_CLOSING.findall(text))
    for opening in _OPENING.finditer(text):
        if opening.start() >= at and (end := _end_of(opening, text, opening[1] in closed)):
            kept.append(text[at : opening.start()])
            at = end
    return "".join([*kept, text[at:]]).strip()


def _end_of(opening: re.Match[str], text: str, is_ever_closed: bool) -> int | None:
    """Within a line a tag must be closed to count, or `#include <memory>` would take the rest of the message."""
    tag, start, closing = opening[1], opening.end(), f"</{opening[1]}>"
    if opening.start() == 0 or text[opening.start() - 1] == "\n":
        return len(text) if (end := text.find(closing, start)) < 0 else end + len(closing)
    end = text.find(closing, start, start + _LONGEST_INLINE + len(closing)) if is_ever_closed else -1
    is_innermost = end >= 0 and all(text.find(f"<{tag}{after}", start, end) < 0 for after in "> ")
    return end + len(closing) if is_innermost else None


def reads_memory(record: Any) -> bool:
    """Whether it is a tool call that fetches what remefs or another memory already holds."""
    if not isinstance(record, dict):
        return False
    inner = next((record[key] for key in ("message", "payload") if isinstance(record.get(key), dict)), record)
    blocks = inner["content"] if isinstance(inner.get("content"), list) else []
    calls = [
        block
        for block in (inner, *blocks)
        if isinstance(block, dict) and re.search("tool_?(use|call)|function_call$", str(block.get("type")), re.I)
    ]
    return bool(_READS_MEMORY.search(str([*calls, inner.get("tool_calls")])[:5000]))


def _spoken(record: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str | None]]:
    kind, message, payload = record.get("type"), record.get("message"), record.get("payload")
    if record.get("isMeta") or record.get("isCompactSummary") or record.get("isApiErrorMessage"):
        return
    if isinstance(message, dict) and "role" in message:  # Claude Code and OpenClaw.
        yield message, str(record.get("uuid") or record.get("id") or "")
    elif kind == "attachment" and isinstance(queued := record.get("attachment"), dict):
        if queued.get("type") == "queued_command":
            yield {"role": "user", "content": queued.get("prompt")}, str(record.get("uuid") or "")
    elif kind in ("event_msg", "response_item") and isinstance(payload, dict):
        item = (
            payload["item"]
            if payload.get("type") == "item_completed" and isinstance(payload.get("item"), dict)
            else payload
        )
        if role := item.get("role") if item.get("type") == "message" else _CODEX_EVENTS.get(str(item.get("type"))):
            yield {"role": role, "content": item.get("content", item.get("message"))}, None
    elif isinstance(record.get("messages"), list):
        yield from ((item, "") for item in record["messages"] if isinstance(item, dict) and "role" in item)
    elif ("role" in record and "content" in record) or (
        isinstance(record.get("speaker", record.get("role")), str)
        and any(isinstance(record.get(k), str) for k in ("text", "content", "message"))
    ):
        yield record, str(record.get("id") or "") if "created_at" in record else ""


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else []
    texts = (
        b.get("text") if isinstance(b, dict) and str(b.get("type", "text")).lower() in _TEXT_BLOCKS else b
        for b in blocks
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def _time(record: dict[str, Any], zone: tzinfo | None) -> datetime | None:
    for value in (record[key] for key in TIME_KEYS if record.get(key) and isinstance(record[key], str | int | float)):
        try:
            if isinstance(value, int | float) or re.fullmatch(r"\d{10,13}(\.\d+)?", str(value)):
                moment = datetime.fromtimestamp(float(value) / (1000 if float(value) > 1e11 else 1), UTC)
            else:
                moment = datetime.fromisoformat(str(value))
            return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
        except (ValueError, OverflowError, OSError):
            if day := parse_date(str(value)):
                return datetime.combine(day, time.min)
    return None
