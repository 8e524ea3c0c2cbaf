"""The real `remefs serve`, on a free loopback port."""

import contextlib
import http.client
import json
import os
import select
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


@dataclass
class Served:
    url: str
    """Such as `http://127.0.0.1:41234`."""
    token: str
    process: subprocess.Popen

    def request(self, method, path, body=None, *, token=None, headers=None):
        """The path goes as it is written. `token=""` sends none."""
        token = self.token if token is None else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def call(self, operation, /, **arguments):
        answer = self.request("POST", f"/v1/{operation}", arguments)
        assert answer.status == 200, answer.text
        return answer.json


@contextlib.contextmanager
def served(*cli_words, env=None, through=()):
    """`cli_words` follow `remefs serve`, and `env` adds to the environment. It must end cleanly, with no traceback.

    `through` is a command that starts it.
    """
    command = [*through, sys.executable, "-m", "remefs", "serve", "--port", "0", *map(str, cli_words)]
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            line = process.stdout.readline() if select.select([process.stdout], [], [], 120)[0] else ""
            url, found, token = line.strip().partition("/#token=")
            if found:
                yield Served(url, unquote(token), process)
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
            errors.seek(0)
            print(said := errors.read(), file=sys.stderr, end="")
    assert found and process.returncode == 0 and "Traceback" not in said, said
