"""ReMe as a peer: in its own environment, on keywords, with no model key, on loopback."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .system import BenchError, Process, progress, run, until

VERSION = "0.4.2.0"
_HOST = "127.0.0.1"

# Its defaults stand, and they use no embeddings. Only the jobs that the clock could start mid-run are off.
_SETTINGS = [f"jobs.{job}.enabled=false" for job in ("dream_cron", "optimize_index_cron", "proactive_refresh_cron")]

# Its health check walks the whole heap, so polling that would slow what is being timed. Its log is free.
_BATCH = re.compile(r"Applying added batch to file_store: files=(\d+)")


def install(tools: Path) -> Path:
    """Return the `reme` program, installed under `tools` on first use."""
    venv = tools / f"reme-{VERSION}"
    finished = venv / "installed"
    if not finished.exists():
        uv = shutil.which("uv", path=tools / "bin") or shutil.which("uv")
        if not uv:
            raise BenchError("uv is needed to install ReMe and was not found; run scripts/setup")
        progress(f"installing ReMe {VERSION} in {venv}")
        shutil.rmtree(venv, ignore_errors=True)
        run(uv, "venv", "--python", sys.executable, venv)
        run(uv, "pip", "install", "--compile-bytecode", "--python", venv / "bin/python", f"reme-ai[as]=={VERSION}")
        finished.touch()
    return venv / "bin/reme"


@dataclass(frozen=True)
class Server:
    program: Path
    home: Path
    port: int
    child: subprocess.Popen[bytes]

    @property
    def process(self) -> Process:
        return Process(self.child.pid)

    def search(self, query: str) -> str:
        with closing(http.client.HTTPConnection(_HOST, self.port, timeout=900)) as connection:
            connection.request("POST", "/search", json.dumps({"query": query}), {"Content-Type": "application/json"})
            response = connection.getresponse()
            body = response.read().decode()
        if response.status != http.client.OK:
            raise BenchError(f"ReMe answered a search with status {response.status}: {body[:300]}")
        return str(json.loads(body)["answer"])

    def search_by_command(self, query: str) -> str:
        words = ("search", f"query={query}", "backend=http", f"host={_HOST}", f"port={self.port}")
        return run(self.program, *words, env=_environment(self.home), cwd=self.home)

    def notes_indexed(self) -> int:
        """How many notes this process has taken up. The last batch and the save to disk go untimed, in its favour."""
        return sum(map(int, _BATCH.findall(self._log())))

    def listening(self) -> bool:
        self._log()
        with socket.socket() as probe:
            return probe.connect_ex((_HOST, self.port)) == 0

    def _log(self) -> str:
        """What the server has printed. Raises if it has ended, so that no wait outlasts it."""
        text = (self.home / "server.log").read_text(errors="replace")
        if self.child.poll() is not None:
            raise BenchError(f"ReMe ended with status {self.child.returncode}: {text[-600:]}")
        return text


@contextmanager
def serving(program: Path, workspace: Path, home: Path) -> Iterator[Server]:
    """Start ReMe on `workspace`, and yield once it accepts connections."""
    home.mkdir(exist_ok=True)
    # It loads the nearest .env at or above its working directory. An empty one keeps the user's keys out.
    (home / ".env").touch()
    with socket.create_server((_HOST, 0)) as placeholder:
        port = placeholder.getsockname()[1]
    with (home / "server.log").open("wb") as log:
        child = subprocess.Popen(
            [
                program,
                "start",
                f"workspace_dir={workspace}",
                f"service.host={_HOST}",
                f"service.port={port}",
                *_SETTINGS,
            ],
            env=_environment(home),
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        server = Server(program, home, port, child)
        until(server.listening, "ReMe to listen")
        yield server
    finally:
        child.terminate()
        try:
            child.wait(120)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


def _environment(home: Path) -> dict[str, str]:
    return {"PATH": os.defpath, "HOME": str(home), "LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1"}
