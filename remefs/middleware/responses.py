"""The items of OpenAI's Responses API as chat messages, which the layers and the transcript use, and back."""

from collections.abc import Iterable, Iterator
from typing import Any

from remefs.client.memory import as_message
from remefs.client.results import Message
from remefs.transcripts.chats import TEXT_BLOCKS, blocks_of, dumped, text_of, tool_call

Item = dict[str, Any]


class Items:
    """A list of items. A message that no layer has changed goes back as the very items that it was made from."""

    def __init__(self, given: Iterable[Any]) -> None:
        self._groups: list[list[Any]] = []
        plain: list[list[Item]] = []
        for original in given:
            item = as_message(original)
            if not (plain and _is_the_models(item) and _is_the_models(plain[-1][-1])):
                self._groups.append([])
                plain.append([])
            self._groups[-1].append(original)
            plain[-1].append(item)
        self.messages = [reply_of(group) if _is_the_models(group[0]) else _message(group[0]) for group in plain]
        self._keys = list(map(_key, self.messages))

    def of(self, messages: list[Message], *, compacted: bool) -> list[Any]:
        """In a compacted chat only the current turn keeps its reasoning, which the budget has not counted."""
        turn = max((n for n, message in enumerate(self.messages) if message["role"] == "user"), default=0)
        originals: dict[str, list[list[Any]]] = {}
        for key, group in list(zip(self._keys, self._groups, strict=True))[turn if compacted else 0 :]:
            originals.setdefault(key, []).append(group)
        # From the end, since a window keeps the latest of several messages that read the same.
        found = [same.pop() if (same := originals.get(_key(message))) else None for message in reversed(messages)]
        items: list[Any] = []
        kinds: dict[str, str] = {}
        for message, same_items in zip(messages, reversed(found), strict=True):
            for item in same_items or _items(message):
                plain = as_message(item)
                if "call_id" in plain and _is_the_models(plain):
                    kinds[plain["call_id"]] = f"{plain.get('type')}_output"
                elif message["role"] == "tool" and (kind := kinds.get(plain["call_id"])) not in (None, plain["type"]):
                    # Of a call and its result a layer has changed just one, and their types must agree.
                    item = next(_items(message)) | {"type": kind}
                items.append(item)
        return items


def reply_of(items: list[Item]) -> Message:
    """All that the model put out in one turn."""
    texts = [text_of(item) for item in items if item.get("role") == "assistant"]
    texts += [block["refusal"] for item in items for block in blocks_of(item) if block.get("refusal")]
    reply: Message = {"role": "assistant", "content": "\n".join(filter(None, texts)) or None}
    if calls := [_call(item) for item in items if "call_id" in item and _is_the_models(item)]:
        reply["tool_calls"] = calls
    return reply


def _is_the_models(item: Item) -> bool:
    is_result = "call_id" in item and str(item.get("type")).endswith("_output")
    return item.get("role", "assistant") == "assistant" and not is_result


def _key(message: Message) -> str:
    return repr(sorted(message.items()))


def _call(item: Item) -> dict[str, Any]:
    arguments = item.get("arguments", {key: item[key] for key in ("input", "action", "operation") if key in item})
    return tool_call(item["call_id"], item.get("name", item.get("type")), arguments)


def _message(item: Item) -> Message:
    if "role" in item:
        return {"role": item["role"], "content": _chat_content(item.get("content"))}
    return {"role": "tool", "tool_call_id": item["call_id"], "content": _chat_content(item.get("output", ""))}


def _chat_content(content: Any) -> Any:
    if not isinstance(content, list):
        return content if isinstance(content, str) else dumped(content)
    return [block | {"type": "text"} if block.get("type") in TEXT_BLOCKS else block for block in content]


def _items(message: Message) -> Iterator[Item]:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = [block | {"type": "input_text"} if block.get("type") == "text" else block for block in content]
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": content}
    elif message["role"] != "assistant":
        yield {"role": message["role"], "content": content}
    else:
        if text := text_of(message):
            yield {"role": "assistant", "content": text}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}
