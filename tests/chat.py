"""A scripted chat model behind an OpenAI-compatible HTTP server on loopback."""

import json
import re
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Refusal:
    status: int
    message: str = "it failed"
    headers: dict = field(default_factory=dict)


@dataclass
class Completion:
    content: object
    finish_reason: str = "stop"
    tokens: object = 100


def card(topic, *statements, **more):
    """A statement is its text and the lines that it cites, then perhaps its kind."""
    rows = [{"text": text, "lines": lines, "kind": (*kind, "fact")[0]} for text, lines, *kind in statements]
    return {"topic": topic, "description": "", "keywords": [], "tags": [], "statements": rows} | more


def answer(*cards):
    return json.dumps({"cards": cards})


def numbered(request):
    """The number and the words of each line that the model was given."""
    found = re.findall(r"(?m)^\[(\d+)\] (?:\w+: )?(.*)", request["messages"][-1]["content"])
    return [(int(n), text) for n, text in found]


def faithful(request):
    """One card that repeats each line."""
    return answer(card("Talk", *((f"Noted: {text[:200]}", [n]) for n, text in numbered(request))))


class ChatServer:
    """`script` is a text, a `Completion`, a `Refusal`, or a function from the request to one of these."""

    def __init__(self):
        self.script = faithful
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.chat = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.environment = {"LLM_MODEL": "scripted", "LLM_BASE_URL": url, "LLM_API_KEY": "made-up-key"}

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def heard(self):
        return "\n".join(message["content"] for request in self.requests for message in request["messages"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        chat, request = self.server.chat, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        chat.requests.append(request)
        reply = chat.script(request) if callable(chat.script) else chat.script
        if isinstance(reply, Refusal):
            return self._send(reply.status, {"error": {"message": reply.message}}, reply.headers)
        reply = reply if isinstance(reply, Completion) else Completion(reply)
        choice = {"message": {"role": "assistant", "content": reply.content}, "finish_reason": reply.finish_reason}
        return self._send(200, {"choices": [choice], "usage": {"total_tokens": reply.tokens}}, {})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(data)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


_AGENT = """\
import json, os, sys, urllib.error, urllib.request

system = open(sys.argv[sys.argv.index("--system-prompt-file") + 1], encoding="utf-8").read()
messages = [{"role": "system", "content": system}, {"role": "user", "content": sys.stdin.buffer.read().decode()}]
request = {"messages": messages, "arguments": sys.argv[1:], "folder": os.getcwd(), "files": os.listdir()}
send = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
try:
    reply = json.load(send(URL + "/chat/completions", json.dumps(request).encode()))
    usage = {"input_tokens": reply["usage"]["total_tokens"]}
    said = {"result": reply["choices"][0]["message"]["content"], "usage": usage}
except urllib.error.HTTPError as error:
    said = {"is_error": True, "result": json.load(error)["error"]["message"]}
print(json.dumps({"type": "result"} | said))
sys.exit("is_error" in said)
"""


def scripted_agent(server, folder):
    """The environment in which the only `claude` is a program that asks `server`, and prints as Claude Code does."""
    (program := folder / "bin/claude").parent.mkdir(parents=True)
    program.write_text(f"#!{sys.executable} -IS\nURL = {server.environment['LLM_BASE_URL']!r}\n{_AGENT}")
    program.chmod(0o755)
    return {"PATH": str(program.parent), "HOME": str(folder), "XDG_STATE_HOME": str(folder / "state")}
