"""What a model answered, as one message: from a whole reply, or from the events of a stream that may have been cut."""

from collections import defaultdict
from typing import Any

from remefs.client.memory import as_message
from remefs.client.results import Message
from remefs.middleware.responses import reply_of
from remefs.transcripts.chats import parsed, reasoning_of, tool_call

Event = dict[str, Any]


def whole_reply(reply: Any) -> Message:
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply}
    message = as_message(reply)
    return reply_of(message["output"]) if "role" not in message and "output" in message else message


def as_event(given: Any) -> Event:
    if isinstance(given, str):
        return {"choices": [{"delta": {"content": given}}]}
    return dict(given.model_dump(exclude_none=True, warnings=False) if hasattr(given, "model_dump") else given)


def streamed_reply(events: list[Event]) -> Message | None:
    """A call that was cut short is left out: nobody ran it, and no service would take it back."""
    kinds = {str(event.get("type")) for event in events}
    if any(kind.startswith("response.") for kind in kinds):
        reply = _of_response(events)
    elif any(kind.startswith("content_block_") for kind in kinds):
        reply = _of_blocks(events)
    else:
        reply = _of_chunks(events)
    return reply if any(value for key, value in reply.items() if key != "role") else None


def _of_chunks(events: list[Event]) -> Message:
    """OpenAI's chat completions."""
    choices = [choice for event in events for choice in event.get("choices", ()) if not choice.get("index")]
    deltas = [choice.get("delta") or {} for choice in choices]
    reply: Message = {"role": "assistant", "content": None}
    for key in ("content", "refusal", "reasoning_content", "reasoning"):
        if pieces := [delta[key] for delta in deltas if isinstance(delta.get(key), str)]:
            reply[key] = "".join(pieces)
    if details := [detail for delta in deltas for detail in delta.get("reasoning_details") or ()]:
        reply["reasoning_details"] = details
    if blocks := [delta["content"] for delta in deltas if isinstance(delta.get("content"), list)]:  # Mistral's.
        reply["content"] = "".join(b.get("text", "") for some in blocks for b in some) + (reply["content"] or "")
    runs: list[list[Event]] = []
    latest: dict[int, list[Event]] = {}
    for piece in (piece for delta in deltas for piece in delta.get("tool_calls") or ()):
        run = latest.get(index := piece.get("index", 0))
        if run is None or (piece.get("id") and piece["id"] != run[0].get("id")):  # Gemini numbers no calls.
            runs.append(run := [])
            latest[index] = run
        run.append(piece)
    calls = list(map(_call, runs))
    if not any(choice.get("finish_reason") not in (None, "", "length") for choice in choices):
        calls = [call for call in calls if isinstance(parsed(call["function"]["arguments"]), dict)]
    return reply | ({"tool_calls": calls} if calls else {})


def _call(pieces: list[Event]) -> dict[str, Any]:
    functions = [piece.get("function") or {} for piece in pieces]
    name = next((function["name"] for function in functions if function.get("name")), "")
    call = tool_call(pieces[0].get("id"), name, "".join(function.get("arguments") or "" for function in functions))
    return call | {key: value for piece in pieces for key, value in reasoning_of(piece).items()}


def _of_blocks(events: list[Event]) -> Message:
    """Anthropic's messages."""
    blocks: dict[int, Event] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        if event["type"] == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif event["type"] == "content_block_delta":
            block = blocks.setdefault(event["index"], {"type": "text"})
            for key, value in event["delta"].items():
                if key == "citation":
                    block["citations"] = [*block.get("citations", ()), value]
                elif key != "type" and isinstance(value, str):
                    pieces[event["index"], key].append(value)
    for (index, key), texts in pieces.items():
        if key != "partial_json":
            blocks[index][key] = blocks[index].get(key, "") + "".join(texts)
        elif any(texts):
            blocks[index]["input"] = parsed("".join(texts))
    ended = {event["index"] for event in events if event["type"] == "content_block_stop"}
    kept = [b for n, b in blocks.items() if "input" not in b or (n in ended and isinstance(b["input"], dict))]
    return {"role": "assistant", "content": [block for block in kept if block["type"] != "text" or block.get("text")]}


def _of_response(events: list[Event]) -> Message:
    """OpenAI's responses."""
    if output := events[-1].get("response", {}).get("output"):
        return reply_of(output)
    texts: dict[int, list[str]] = defaultdict(list)
    done: dict[int, Event] = {}
    for event in events:
        if event.get("type") in ("response.output_text.delta", "response.refusal.delta"):
            texts[event.get("output_index", 0)].append(event["delta"])
        elif event.get("type") == "response.output_item.done":
            done[event.get("output_index", 0)] = event["item"]
    items = {n: {"role": "assistant", "content": "".join(pieces)} for n, pieces in texts.items()} | done
    return reply_of([items[n] for n in sorted(items)])
