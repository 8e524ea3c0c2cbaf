"""What a chat has left to do: its Markdown checkboxes, and the last plan that a tool was given."""

import re

from remefs.context.sizes import brief
from remefs.transcripts.chats import Chat, calls_of, text_of
from remefs.transcripts.injected import without_injected

_BOX = re.compile(r"^[ \t]{0,16}(?:[-*+]|\d{1,3}[.)]) \[([ xX-])\] +(\S.*)", re.MULTILINE)
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_PLANS = {"todowrite": "todos", "todo_write": "todos", "write_todos": "todos", "update_plan": "plan"}
_KEPT, _LONGEST = 100, 200


class ToDos:
    """The open items of a conversation's checklists and plans."""

    def __init__(self) -> None:
        self._boxes: dict[str, str] = {}
        self._plan: list[str] = []

    def take(self, chat: Chat) -> None:
        if chat["role"] not in ("user", "assistant"):
            return
        for mark, words in _BOX.findall(_CODE.sub("", without_injected(text_of(chat)))):
            item = brief(words, _LONGEST)
            self._boxes.pop(key := item.casefold().strip(".。~ "), None)
            if mark == " ":
                self._boxes[key] = item
        self._boxes = dict(list(self._boxes.items())[-_KEPT:])
        for call in calls_of(chat):
            key = _PLANS.get(call.name.lower(), "")
            if key and isinstance(call.arguments, dict) and isinstance(plan := call.arguments.get(key), list):
                self._plan = [
                    brief(str(item.get("content", item.get("step", ""))), _LONGEST)
                    + (" (in hand)" if item.get("status") == "in_progress" else "")
                    for item in plan[:_KEPT]
                    if isinstance(item, dict) and item.get("status") not in ("completed", "cancelled")
                ]

    def open(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self._plan, *self._boxes.values()])))
