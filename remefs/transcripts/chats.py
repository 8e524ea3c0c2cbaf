"""A message in the shape that OpenAI's or Anthropic's API takes, and what such a message holds."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from remefs.notes.quoting import quoted

Chat = dict[str, Any]
"""One message, as an API takes it."""
ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant"}
TEXT_BLOCKS = ("text", "input_text", "output_text")
_API_ROLES = ("system", "developer", "user", "assistant", "tool")
_REASONING_KEYS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
_TEXT_KEYS = ("type", "text", "cache_control", "citations")


@dataclass(frozen=True, slots=True)
class ToolCall:
    """An assistant's request to run a tool."""

    id: str
    name: str
    arguments: Any
    in_blocks: bool
    """Anthropic's shape."""


def blocks_of(chat: Chat) -> list[dict[str, Any]]:
    content = chat.get("content")
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}] if isinstance(content, str) and content else []


def text_of(chat: Chat) -> str:
    """Without its calls and its result blocks."""
    return "\n".join(str(block.get("text", "")) for block in blocks_of(chat) if block.get("type") in TEXT_BLOCKS)


def calls_of(chat: Chat, block_types: tuple[str, ...] = ("tool_use",)) -> list[ToolCall]:
    calls = [
        ToolCall(str(block.get("id")), str(block.get("name")), block.get("input"), in_blocks=True)
        for block in blocks_of(chat)
        if block.get("type") in block_types
    ]
    for call in chat.get("tool_calls", ()):
        function = call["function"] if isinstance(call.get("function"), dict) else {}
        arguments = parsed(function.get("arguments"))
        calls.append(ToolCall(str(call.get("id")), str(function.get("name")), arguments, in_blocks=False))
    return calls


def results_of(chat: Chat) -> dict[str, dict[str, Any]]:
    """By the id of the call. Each has a `content`."""
    if chat["role"] == "tool":
        return {str(chat.get("tool_call_id")): chat}
    return {str(block.get("tool_use_id")): block for block in blocks_of(chat) if block.get("type") == "tool_result"}


def reasoning_of(message: dict[str, Any]) -> dict[str, Any]:
    """What a service has added to a reply and wants back. DeepSeek refuses a tool call without it."""
    return {key: message[key] for key in _REASONING_KEYS if message.get(key) is not None}


def parsed(arguments: Any) -> Any:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def as_text(chat: Chat, *, ours: bool = False) -> str:
    """Markdown, in which a message's words cannot pass for a heading or a notice, unless it is `ours`."""
    results = results_of(chat)
    parts = [text_of(result) for result in results.values()]
    if chat["role"] != "tool":
        parts.append(text_of(chat))
    parts += [f"[{kind}]" for block in blocks_of(chat) if (kind := block.get("type")) in ("image", "image_url")]
    parts += [f"→ {call.name} {dumped(call.arguments)}" for call in calls_of(chat)]
    body = "\n".join(part.rstrip("\n") for part in parts if part)
    return f"## {'tool' if results else chat['role']}\n{body if ours else quoted(body)}\n\n"


def sendable(message: dict[str, Any]) -> Iterator[Chat]:
    """A message as an agent stored it, as none, one or several that an API takes."""
    role = ROLES.get(given := str(message.get("role")), given.lower())
    content = message.get("content")
    if role not in _API_ROLES:
        return
    if role == "tool":
        yield tool_result(message.get("tool_call_id", message.get("toolCallId")), content)
        return
    calls = message.get("tool_calls")
    chat: Chat = {"role": role, "content": content if isinstance(content, str | list | None) else dumped(content)}
    if role == "assistant":
        chat |= reasoning_of(message)
    if isinstance(message.get("name"), str) and not ("id" in message and "created_at" in message):
        chat["name"] = message["name"]
    if role == "assistant" and isinstance(calls, list) and (calls := [c for c in calls if isinstance(c, dict)]):
        chat["tool_calls"] = calls
    if isinstance(content, list):
        blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
        chat["content"] = [_plain(block) for block in blocks if isinstance(block, dict) and _is_sendable(block)]
        if any(map(_is_foreign, blocks_of(chat))):
            yield from _of_foreign_blocks(chat)
            return
    if chat["content"] or "tool_calls" in chat:
        yield chat


def _is_sendable(block: dict[str, Any]) -> bool:
    """Anthropic refuses thinking that it has not signed, and empty text."""
    kind = block.get("type")
    return bool(block.get("signature") if kind == "thinking" else block.get("text") if kind == "text" else kind)


def _plain(block: dict[str, Any]) -> dict[str, Any]:
    """Less the keys that an agent has added."""
    if block["type"] == "image" and "mimeType" in block:
        return {"type": "image_url", "image_url": {"url": f"data:{block['mimeType']};base64,{block.get('data')}"}}
    return {key: block[key] for key in _TEXT_KEYS if key in block} if block["type"] == "text" else block


def _is_foreign(block: dict[str, Any]) -> bool:
    return block["type"] in ("toolCall", "tool_call") or (block["type"] == "tool_result" and "tool_use_id" not in block)


def _of_foreign_blocks(chat: Chat) -> Iterator[Chat]:
    """OpenClaw's and ReMe's. One message of ReMe's may hold a whole run of calls and results."""
    said: Chat = {"role": chat["role"], "content": None}
    for block in blocks_of(chat):
        if block["type"] == "tool_result":
            yield from [said] if said["content"] or "tool_calls" in said else ()
            said, output = {"role": chat["role"], "content": None}, block.get("output")
            yield tool_result(block.get("id"), text_of({"content": output}) if isinstance(output, list) else output)
        elif block["type"] in ("toolCall", "tool_call", "tool_use"):
            call = tool_call(block.get("id"), block.get("name"), block.get("arguments", block.get("input")))
            said = said | {"role": "assistant", "tool_calls": [*said.get("tool_calls", ()), call]}
        elif block["type"] == "text":
            said["content"] = "\n".join(filter(None, (said["content"], str(block["text"]))))
    yield from [said] if said["content"] or "tool_calls" in said else ()


def tool_call(id_: Any, name: Any, arguments: Any) -> dict[str, Any]:
    text = arguments if isinstance(arguments, str) else dumped(arguments or {})
    return {"id": str(id_), "type": "function", "function": {"name": str(name), "arguments": text}}


def tool_result(id_: Any, output: Any) -> Chat:
    is_api = isinstance(output, str) or (isinstance(output, list) and text_of({"content": output}))
    return {"role": "tool", "tool_call_id": str(id_), "content": output if is_api else dumped(output)}
