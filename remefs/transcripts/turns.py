"""The turns of an agent's log, where the user's role also carries what the program has to tell the model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from remefs.notes.encoding import clean
from remefs.transcripts.injected import is_wrapped, without_injected
from remefs.transcripts.messages import Message, Record, message_of, texts_of


def turn_of(
    body: Record, record: Record, zone: tzinfo | None, key: Any = "", typed: Callable[[str], str] = str
) -> Message:
    """As `message_of`, with only the user's own words in their turn. `typed` finds those in one block of text."""
    message = message_of(body, record, zone, key)
    if message.role != "user":
        return message
    blocks = (typed(clean(text)) for text in texts_of(body.get("content")))
    own = without_injected("\n".join(text for text in blocks if not is_wrapped(text)))
    if own == message.text:
        return message
    if not own:
        return unsaid(message)
    said = message if message.text else message_of(body | {"content": own}, record, zone, key)
    return replace(said, text=own, body=body, known_by=message.known_by or message.text)


def unsaid(message: Message) -> Message:
    """The model was given it, and nobody said it."""
    return Message("", "", None, role=message.role, body=message.body)


def exchanges(pairs: Iterable[tuple[Any, Any]], record: Record, zone: tzinfo | None, key: Any) -> Iterator[Message]:
    """Questions, and the user's answers, that stand in a tool's result. A question may be empty."""
    for n, (question, answer) in enumerate(pairs):
        if words := ", ".join(filter(None, texts_of(answer))):
            for role, text in (("assistant", question), ("user", words)):
                message = message_of({"role": role, "content": text}, record, zone, key and f"{key} {n} {role}")
                if message.text:
                    yield replace(message, body={})  # The model has it from the result.


def field(value: Any, *keys: str) -> Any:
    """What stands under the keys in turn, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def only(record: Record, *keys: str) -> Record:
    return {key: record[key] for key in keys if key in record}
