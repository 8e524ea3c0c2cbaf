"""A step is a message, or calls together with their results. A window takes it whole or leaves it out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from remefs.context.sizes import largest, plain_size
from remefs.notes.masks import map_strings
from remefs.transcripts.chats import Chat, as_text, blocks_of, calls_of, dumped, parsed, reasoning_of, results_of

_SMALL = 200
"""Bytes of a result or an argument that are not worth a pointer."""
_NO_RESULT = "[no result was recorded]"
_NOT_WORDS = frozenset(
    "role type id name tool_call_id tool_use_id signature thought_signature media_type cache_control".split()
)
_OPAQUE = ("base64", "redacted_thinking", "reasoning.encrypted")
_WORDY_BLOCKS = ("text", "tool_use", "tool_result")


def size_of(chat: Chat) -> int:
    """As an item of a JSON list or as Markdown, whichever is more."""
    return max(plain_size(dumped(chat)) + 2, plain_size(as_text(chat)))


def reworded(value: Any, change: Callable[[str], str]) -> Any:
    """A message with its words changed. Ids and attachments stay, and arguments stay valid JSON."""
    if isinstance(value, list):
        return [reworded(item, change) for item in value]
    if not isinstance(value, dict):
        return change(value) if isinstance(value, str) and not value.startswith("data:image/") else value
    new = {}
    for key, item in value.items():
        if key in _NOT_WORDS or (key == "data" and value.get("type") in _OPAQUE):
            new[key] = item
        elif key == "arguments" and isinstance(given := parsed(item), dict):
            new[key] = item if (changed := map_strings(given, change)) == given else dumped(changed)
        else:
            new[key] = map_strings(item, change) if key == "input" else reworded(item, change)
    return new


@dataclass(slots=True)
class StepMessage:
    """A message of a step, with its line in the transcript."""

    line: int
    chat: Chat
    whole: bool = True


@dataclass(slots=True)
class WindowStep:
    """Messages that stay or go together, such as a tool call and its results."""

    path: str
    parts: list[StepMessage]
    at_most: int = field(init=False)
    """Its size or more. To measure it after each of a thousand calls would take the square of the time."""
    answered: set[str] = field(init=False)
    _is_measured: bool = field(init=False)
    _waiting: dict[str, bool] = field(init=False)
    _places: dict[str, int] = field(init=False)
    _said: int = field(init=False)
    _lists_calls: bool = field(init=False)
    _shrunk: bool = False

    def __post_init__(self) -> None:
        self._measure()

    @property
    def size(self) -> int:
        if not self._is_measured:
            self._measure()
        return self.at_most

    @property
    def role(self) -> str:
        return str(self.parts[0].chat["role"]) if self.parts else ""

    def waiting(self) -> dict[str, bool]:
        """The calls that have no result yet, and whether each is in Anthropic's shape."""
        return self._waiting

    def waiting_among(self, ids: Iterable[str]) -> list[str]:
        """In the order of the calls."""
        return sorted((id_ for id_ in ids if id_ in self._waiting), key=self._places.__getitem__)

    def add(self, part: StepMessage) -> None:
        self.parts.append(part)
        self._shrunk = False
        if results_of(part.chat) or self._joins_as_it_is(part.chat):
            self._note(part.chat)
            self.at_most, self._is_measured = self.at_most + WindowStep(self.path, [part]).size, False
        else:
            self._measure()

    def chats(self) -> list[Chat]:
        """As the APIs want them: one message with the calls, and straight after it a result for each."""
        if len(self.parts) < 2 and not self.waiting():
            return [part.chat for part in self.parts]
        said = [part.chat for part in self.parts if not results_of(part.chat)]
        results = [part.chat for part in self.parts if results_of(part.chat)]
        for id_, in_blocks in self.waiting().items():
            block = {"type": "tool_result", "tool_use_id": id_, "content": _NO_RESULT}
            message = {"role": "tool", "tool_call_id": id_, "content": _NO_RESULT}
            results.append({"role": "user", "content": [block]} if in_blocks else message)
        blocks = [block for chat in results if chat["role"] != "tool" for block in blocks_of(chat)]
        blocks.sort(key=lambda block: block.get("type") != "tool_result")
        tools = [chat for chat in results if chat["role"] == "tool"]
        return [_joined(said), *tools, *([{"role": "user", "content": blocks}] if blocks else [])]

    def shrink(self) -> None:
        """Results become pointers. The calls stay, less the middle of a long argument."""
        if self._shrunk:
            return
        self._shrunk = True
        for part in self.parts:
            short = {
                id(result): result | {"content": f"[{size} bytes: {self._pointer(part)}]"}
                for result in results_of(part.chat).values()
                if (size := plain_size(dumped(result.get("content")))) > _SMALL
            }
            if short:  # A new message, since a reader may still hold the old one.
                blocks = [short.get(id(block), block) for block in blocks_of(part.chat)]
                part.chat = short.get(id(part.chat)) or part.chat | {"content": blocks}
            if calls_of(part.chat):
                cut = self._clipped(part, 2 * _SMALL)
                blocks = [new for new in blocks_of(cut) if new.get("type") == "tool_use"]
                old = [blocks.pop(0) if b.get("type") == "tool_use" else b for b in blocks_of(part.chat)]
                in_blocks = "tool_calls" not in cut
                part.chat = part.chat | ({"content": old} if in_blocks else {"tool_calls": cut["tool_calls"]})
        self._measure()

    def clip(self, room: int) -> None:
        """The longest texts lose their middles. If that is not enough, only a pointer is left, or nothing."""
        if self.size <= room or not self.parts:
            return

        def cut(most: int) -> list[StepMessage]:
            chats = [self._clipped(part, most) for part in self.parts]
            return [StepMessage(p.line, c, p.whole and c == p.chat) for p, c in zip(self.parts, chats, strict=True)]

        if (most := largest(room, lambda most: WindowStep(self.path, cut(most)).size <= room)) is not None:
            self.parts = cut(most)
        else:
            first, last = self.parts[0], self.parts[-1]
            lines = self._pointer(first) + (f"-L{last.line}" if last.line != first.line else "")
            left = StepMessage(first.line, {"role": self.role, "content": f"[left out: {lines}]"}, whole=False)
            self.parts = [left] if size_of(left.chat) <= room else []
        self._measure()

    def _clipped(self, part: StepMessage, most: int) -> Chat:
        mark = f"\n[… clipped: {self._pointer(part)}]\n"

        def cut(text: str) -> str:
            head = most * 2 // 3
            return text if len(text) <= most + len(mark) else text[:head] + mark + text[len(text) - (most - head) :]

        def lightened(holder: Chat) -> Chat:
            if not isinstance(holder.get("content"), list):
                return holder
            left = {"type": "text", "text": mark.strip()}
            blocks = [
                b if b.get("type") in _WORDY_BLOCKS or len(dumped(b)) <= most else left for b in blocks_of(holder)
            ]
            return holder | {"content": list(map(lightened, blocks))}

        return dict(reworded(lightened(part.chat), cut))

    def _pointer(self, part: StepMessage) -> str:
        return f"{self.path}#L{part.line}"

    def _joins_as_it_is(self, chat: Chat) -> bool:
        """Whether the reply keeps its shape, and so grows by no more than this piece would take alone."""
        is_wordless = not any("text" in block for block in blocks_of(chat))
        return is_wordless and self._said > 1 and self._lists_calls == bool(chat.get("tool_calls"))

    def _note(self, chat: Chat) -> None:
        for id_ in (results := results_of(chat)):
            self.answered.add(id_)
            self._waiting.pop(id_, None)
        for call in calls_of(chat):
            if call.id not in self.answered:
                self._waiting[call.id] = call.in_blocks
                self._places.setdefault(call.id, len(self._places))
        if not results:
            self._said += 1
            self._lists_calls |= bool(chat.get("tool_calls"))

    def _measure(self) -> None:
        self.answered, self._waiting, self._places, self._said, self._lists_calls = set(), {}, {}, 0, False
        for part in self.parts:
            self._note(part.chat)
        self.at_most, self._is_measured = sum(map(size_of, self.chats())), True


def _joined(chats: list[Chat]) -> Chat:
    """Claude Code and Codex write each block of a reply on a line of its own."""
    if len(chats) == 1:
        return chats[0]
    blocks = [block for chat in chats for block in blocks_of(chat)]
    if calls := [call for chat in chats for call in chat.get("tool_calls", ())]:
        text = "\n".join(str(block.get("text", "")) for block in blocks)
        reasoning = {key: value for chat in chats for key, value in reasoning_of(chat).items()}
        return {"role": "assistant", "content": text or None, "tool_calls": calls} | reasoning
    return {"role": "assistant", "content": blocks}
