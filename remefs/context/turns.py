"""Messages in an order that strict chat templates take. Mistral's and Gemma's want the user and the model in turn."""

from collections.abc import Iterable
from typing import Any

from remefs.transcripts.chats import Chat, blocks_of

_THINKING = ("thinking", "redacted_thinking")
_NO_REPLY = "[no reply]"


def alternating(chats: Iterable[Chat]) -> list[Chat]:
    """Neighbours of one role become one message, and the model has a turn between a tool and the user."""
    turns: list[Chat] = []
    for chat in chats:
        last = turns[-1] if turns else {"role": None}
        if last["role"] == "tool" and chat["role"] == "user":
            turns.append({"role": "assistant", "content": _NO_REPLY})
        # In a chat of several people, joining would give one's words to another.
        is_one_speaker = len({last.get("name"), chat.get("name")} - {None}) < 2
        if last["role"] == chat["role"] != "tool" and is_one_speaker:
            turns[-1] = last | chat | {"content": _joined(last, chat)}
        else:
            turns.append(chat)
    return turns


def with_note(chat: Chat, note: str) -> Chat:
    """A copy with the note at its end. After a result it goes inside, where it does not begin a new turn."""
    blocks = blocks_of(chat)
    if blocks and blocks[-1].get("type") == "tool_result":
        return chat | {"content": [*blocks[:-1], with_note(blocks[-1], note)]}
    return chat | {"content": _joined(chat, {"content": note})}


def thinking_of(chat: Chat) -> list[dict[str, Any]]:
    return [block for block in blocks_of(chat) if block.get("type") in _THINKING]


def _joined(first: Chat, second: Chat) -> Any:
    contents = [chat["content"] for chat in (first, second) if chat.get("content")]
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(contents)
    return blocks_of(first) + blocks_of(second)
