"""Takes out of a message what a program put there, such as recalled memory."""

import re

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


def without_injected(text: str) -> str:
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
