"""Takes out of a message what a program put there, such as recalled memory."""

import re

from remefs.patterns import regex

_INJECTED_TAG = (
    r"system-reminder|command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)|task-notification"
    r"|ide_(?:opened_file|selection)|environment_context|user_instructions|turn_aborted"
    r"|[\w-]{0,30}(?:memory|memories|recalled)[\w-]{0,30}"
)
_WRAPPER_TAG = (
    r"(?:teammate|cross-session|agent)-message|user-prompt-submit-hook|ide_diagnostics|system_reminder"
    r"|user_shell_command|subagent_notification|hook_prompt|(?:hook|session)_context|state_snapshot"
)
_OPENING, _WRAPPER = (regex(rf"<({tag})(?: [^<>]{{0,200}})?>") for tag in (_INJECTED_TAG, _WRAPPER_TAG))
_ELEMENT = regex(r"\s*<(skill|(?!pasted|user_query)[A-Za-z]\w{0,40}[-_][\w-]{1,40})(?:\s[^<>]{0,2000})?>")
_CLOSING = regex(r"</([\w-]{1,80})>")
_LONGEST_INLINE = 50_000
_INJECTED = regex(
    r"\A# AGENTS\.md instructions.*|\A\[Request interrupted by user[^\]]*\]"
    r"|\ue200[^\ue200\ue201]*\ue201",  # ChatGPT's citation marks.
    re.DOTALL,
)


def without_injected(text: str) -> str:
    return _without_elements(without_context(text), _WRAPPER)


def without_context(text: str) -> str:
    """Receipts know a message by what this leaves of it, so a new rule belongs in `without_injected` or a format."""
    return _without_elements(_INJECTED.sub("", text), _OPENING)


def is_wrapped(text: str) -> bool:
    """Whether it is only elements with names such as programs coin, and has no word outside them."""
    at = 0
    while (opening := _ELEMENT.match(text, at)) and (end := text.find(f"</{opening[1]}>", opening.end())) >= 0:
        at = end + len(opening[1]) + 3
    return at > 0 and not text[at:].strip()


def _without_elements(text: str, openings: re.Pattern[str]) -> str:
    kept, at, closed = [], 0, set(_CLOSING.findall(text))
    for opening in openings.finditer(text):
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
