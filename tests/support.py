"""Drive remefs from outside, as a user does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

REMEFS = str(Path(sys.executable).with_name("remefs"))
AGENT_FOLDERS = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"),
    *("OPENCODE_CONFIG_DIR", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"),
)
NO_AGENTS = dict.fromkeys(AGENT_FOLDERS, "") | {"HOME": f"{os.devnull}/home"}
"""For `remefs doctor`, which would read the agents' settings of whoever runs the tests."""


def remefs(*words, env=None, check=True, timeout=90, **more):
    done = subprocess.run(
        [REMEFS, *map(str, words)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
        **more,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def put(root, path, content):
    file = Path(root, path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return file


def eventually(condition, timeout=20):
    """The first true result of `condition`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return result


class Mount:
    def __init__(self, source, point):
        self.source, self.point = source, point
        self.options, self.env = "embeddings=off", None

    def __truediv__(self, path):
        return self.point / path

    def mount(self, options=None, env=None):
        self.options, self.env = self.options if options is None else options, env or self.env
        remefs("mount", self.source, self.point, "-o", self.options, env=self.env)
        return self

    def umount(self):
        return remefs("umount", self.point)

    def run(self, *words, **more):
        return remefs(*words, "--vault", self.point, env=self.env, **more)

    def reply(self, query, *options, suffix="md"):
        name = query.replace("%", "%25").replace("/", "%2F")
        return self.point.joinpath("search", *options, f"{name}.{suffix}").read_text()

    def hits(self, query, *options):
        return json.loads(self.reply(query, *options, suffix="json"))["hits"]

    def found(self, query, *options):
        """The paths of the hits, best first."""
        return list(dict.fromkeys(hit["path"] for hit in self.hits(query, *options)))

    def status(self):
        return json.loads((self.point / "view/status.json").read_text())
