"""A scripted model that speaks OpenAI's two APIs and Anthropic's on loopback, and refuses what real services refuse."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = ["They are ", "picked up ", "on Fridays."]
SAID = "".join(WORDS)
THOUGHT = "I should look this up, and I may mention ana@example.org. " * 3
SIGNATURE = "c2lnbmVk" * 60
ARGUMENTS = ['{"topic": ', '"refunds"}']


class ModelService(ThreadingHTTPServer):
    """With `calls` it answers with a tool call. With `breaks_after` it hangs up after so many events.

    `events` are streamed in place of its own.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.calls, self.breaks_after, self.thought = [], False, None, THOUGHT
        self.events = None
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


def check_turns(messages):
    """As Mistral's and Gemma's templates do."""
    roles = [m["role"] for m in messages][messages[0]["role"] == "system" :]
    follows = {"user": ["assistant"], "assistant": ["user", "tool"], "tool": ["tool", "assistant"]}
    assert roles[0] == "user" and all(b in follows[a] for a, b in zip(roles, roles[1:], strict=False)), roles


def completions(request, call, thought):
    check_turns(request["messages"])
    for message in request["messages"]:
        assert "tool_calls" not in message or message.get("reasoning_content"), "reasoning_content must be passed back"
    message = {"role": "assistant", "content": SAID, "reasoning_content": thought}
    deltas = [{"role": "assistant", "reasoning_content": thought}, *({"content": word} for word in WORDS)]
    if call:
        head = {"id": call, "type": "function", "function": {"name": "look", "arguments": ""}}
        message["tool_calls"] = [head | {"function": {"name": "look", "arguments": "".join(ARGUMENTS)}}]
        pieces = [head, *({"function": {"arguments": piece}} for piece in ARGUMENTS)]
        deltas += [{"tool_calls": [piece | {"index": 0}]} for piece in pieces]
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    choices = [*([{"index": 0, "delta": delta}] for delta in deltas), [end | {"delta": {}}], []]
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return {"choices": [end | {"message": message}]}, [chunk | {"choices": some} for some in choices]


def messages(request, call, thought):
    assert all(message["role"] != "system" for message in request["messages"]), "system is a parameter"
    check_turns(request["messages"])
    thinking = {"type": "thinking", "thinking": thought, "signature": SIGNATURE}
    lists = [m["content"] if isinstance(m["content"], list) else [] for m in request["messages"]]
    assert all(b == thinking for blocks in lists for b in blocks if b["type"] == "thinking"), "invalid signature"
    if any(block["type"] == "tool_result" for block in lists[-1]):
        assert lists[-2][0] == thinking, "a turn with tools must start with its thinking"
    blocks = [thinking, {"type": "text", "text": SAID}]
    starts = [thinking | {"thinking": "", "signature": ""}, {"type": "text", "text": ""}]
    deltas = [
        [{"type": "thinking_delta", "thinking": thought}, {"type": "signature_delta", "signature": SIGNATURE}],
        [{"type": "text_delta", "text": word} for word in WORDS],
    ]
    if call:
        starts.append({"type": "tool_use", "id": call, "name": "look", "input": {}})
        blocks.append(starts[-1] | {"input": json.loads("".join(ARGUMENTS))})
        deltas.append([{"type": "input_json_delta", "partial_json": piece} for piece in ARGUMENTS])
    usage, stop = {"input_tokens": 1, "output_tokens": 1}, {"stop_reason": "tool_use" if call else "end_turn"}
    whole = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": whole}]
    for n, start in enumerate(starts):
        events.append({"type": "content_block_start", "index": n, "content_block": start})
        events += [{"type": "content_block_delta", "index": n, "delta": delta} for delta in deltas[n]]
        events.append({"type": "content_block_stop", "index": n})
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return whole | stop | {"content": blocks}, events


def responses(request, call, thought):
    items = request["input"]
    for before, item in zip([{}, *items], items, strict=False):
        assert item.get("role") != "tool" and "tool_calls" not in item, "not an item"
        assert not str(item.get("id")).startswith("msg") or before.get("type") == "reasoning", "reasoning is missing"
        parts = item["content"] if isinstance(item.get("content"), list) else []
        assert all(part["type"] != "text" for part in parts), "text is not a type of content"
    made, answered = ([i["call_id"] for i in items if i.get("type") == f"function_call{s}"] for s in ("", "_output"))
    assert made == answered or "previous_response_id" in request, "a call and its output must come together"
    part = {"type": "output_text", "text": SAID, "annotations": []}
    output = [
        {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": SIGNATURE},
        {"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": [part]},
    ]
    if call:
        output.append({"type": "function_call", "call_id": call, "name": "look", "arguments": "".join(ARGUMENTS)})
    whole = {"id": "resp", "object": "response", "output": output}
    events = [{"type": "response.created", "response": whole | {"output": []}}]
    for n, item in enumerate(output):
        empty = item | {"content": []} if n == 1 else item
        events.append({"type": "response.output_item.added", "output_index": n, "item": empty})
        if n == 1:
            place = {"output_index": 1, "content_index": 0, "item_id": "msg"}
            events.append({"type": "response.content_part.added", "part": part | {"text": ""}} | place)
            events += [{"type": "response.output_text.delta", "delta": w, "logprobs": []} | place for w in WORDS]
        events.append({"type": "response.output_item.done", "output_index": n, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        service.requests.append(request)
        api = {"completions": completions, "messages": messages, "responses": responses}[self.path.split("/")[-1]]
        try:
            whole, events = api(request, service.calls and f"call{len(service.requests)}", service.thought)
        except AssertionError as error:
            return self._send(400, "application/json", json.dumps({"error": {"message": str(error)}}))
        if not request.get("stream"):
            return self._send(200, "application/json", json.dumps(whole))
        events = service.events or events
        lines = [(f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events]
        return self._send(200, "text/event-stream", "".join(lines), len("".join(lines[: service.breaks_after])))

    def _send(self, status, kind, text, sent=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text[:sent].encode())

    def log_message(self, *_):
        pass
