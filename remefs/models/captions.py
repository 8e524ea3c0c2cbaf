"""Have a chat model say what a picture shows."""

from importlib.resources import files

from remefs.models.chat import BadAnswer, ServiceChat, Spent

_SCHEMA = {
    "type": "object",
    "properties": {"seen": {"type": "boolean"}, "caption": {"type": "string"}},
    "required": ["seen", "caption"],
    "additionalProperties": False,
}
_ANSWER_TOKENS, _LONGEST = 300, 600
_TRIES = 3
"""A model that gives no caption so many times in a row does not see, and is not asked again."""


class Captioner:
    def __init__(self, chat: ServiceChat) -> None:
        self._chat = chat
        self._failures = 0

    def caption(self, jpeg: str, spent: Spent) -> str:
        """`jpeg` is in base64. Empty if the model cannot see it. Raises `Outage`."""
        if self._failures >= _TRIES:
            return ""
        instructions = files("remefs.models").joinpath("caption.txt").read_text("utf-8")
        try:
            answer = self._chat.ask(instructions, "Caption this picture.", _SCHEMA, _ANSWER_TOKENS, spent, jpeg)
        except BadAnswer:
            answer = None
        caption = answer.get("caption") if isinstance(answer, dict) and answer.get("seen") is True else None
        self._failures = 0 if isinstance(caption, str) else self._failures + 1
        return f"Picture: {caption[:_LONGEST]}" if isinstance(caption, str) and caption.strip() else ""
