"""A mock model on loopback that speaks the Anthropic, Responses, Gemini and chat-completions protocols."""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Call:
    """A reply that calls a tool."""

    name: str
    arguments: dict
    namespace: str | None = None


@dataclass(frozen=True)
class Request:
    path: str
    body: dict

    @property
    def text(self):
        """Every string of the request, but for the tools' descriptions."""
        return "\n".join(_strings({key: value for key, value in self.body.items() if key != "tools"}))

    def since(self, earlier):
        """Every string of the messages that an earlier request of the session lacks."""
        key = next(key for key in ("messages", "input", "contents") if key in self.body)
        return "\n".join(_strings(self.body[key][len(earlier.body[key]) :]))

    @property
    def tools(self):
        """Each tool's name, with its namespace if it has one."""
        found = {}
        for tool in self.body.get("tools") or ():
            for each in tool.get("functionDeclarations", tool.get("tools", [tool.get("function", tool)])):
                if name := each.get("name", each.get("type")):
                    found[name] = tool["name"] if "tools" in tool else None
        return found


class Model:
    """`script` is a function from a `Request` to a text or a `Call`."""

    def __init__(self, port, log):
        self.script, self.requests, self._log = lambda request: "Understood.", [], log
        server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        server.model = self
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        with self._log.open("a") as log:
            log.write(json.dumps({"path": request.path, "body": request.body}) + "\n")
        return self.script(request)


def calling(ending, arguments, then="Understood."):
    """A script that calls the tool whose name ends so, the first time that it is offered."""
    called = []

    def script(request):
        for name, namespace in request.tools.items():
            if name.endswith(ending) and not called:
                called.append(name)
                return Call(name, arguments, namespace)
        return then

    return script


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


# Each protocol gives a reply whole, and as the events of a stream.


def _anthropic(reply, model):
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": _id("toolu"), "name": reply.name, "input": reply.arguments}
        empty, stop = {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, empty, stop = {"type": "text", "text": reply}, {"text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": reply}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model, "usage": usage}
    return message | {"content": [block], "stop_reason": stop}, [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(reply, model):
    if isinstance(reply, Call):
        item = {"type": "function_call", "id": _id("fc"), "call_id": _id("call"), "name": reply.name}
        item |= {"arguments": json.dumps(reply.arguments)} | ({"namespace": reply.namespace} if reply.namespace else {})
    else:
        content = [{"type": "output_text", "text": reply, "annotations": []}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    response = {"id": _id("resp"), "model": model, "status": "completed", "output": [item], "usage": usage}
    return response, [
        {"type": "response.created", "response": response | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _gemini(reply, model):
    part = (
        {"functionCall": {"name": reply.name, "args": reply.arguments}} if isinstance(reply, Call) else {"text": reply}
    )
    response = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }
    return response, [response]


def _chat(reply, model):
    if isinstance(reply, Call):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        calls = [{"index": 0, "id": _id("call"), "type": "function", "function": function}]
        message, finish = {"role": "assistant", "tool_calls": calls}, "tool_calls"
    else:
        message, finish = {"role": "assistant", "content": reply}, "stop"
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    head = {"id": _id("chatcmpl"), "created": 1, "model": model, "usage": usage}
    return head | {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}, [
        head | {"choices": [{"index": 0, "delta": message, "finish_reason": finish}]}
    ]


_PROTOCOLS = {"/messages": _anthropic, "/responses": _responses, "generatecontent": _gemini, "/completions": _chat}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path, sent = self.path.partition("?")[0], self.rfile.read(int(self.headers.get("Content-Length", 0)))
        protocol = next((each for ending, each in _PROTOCOLS.items() if path.lower().endswith(ending)), None)
        if not protocol:
            self.send_error(404)
            return
        body = json.loads(sent)
        whole, events = protocol(self.server.model.answer(Request(path, body)), body.get("model"))
        kind, text = "application/json", json.dumps(whole)
        if body.get("stream") or path.endswith("streamGenerateContent"):
            kind, text = "text/event-stream", ""
            for event in events:
                text += (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            text += "data: [DONE]\n\n" if protocol is _chat else ""
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
