"""Ask the user's coding agent for JSON, as if it were a chat service."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from remefs.errors import cause
from remefs.models.agent_commands import COMMANDS, Printed
from remefs.models.chat import TOO_LONG, AtLimit, Outage, Spent, TooMuch, estimate_tokens, parse_answer
from remefs.notes.credentials.hiding import hide
from remefs.patterns import regex

_TIMEOUT = 300.0
_REST = 1800.0
"""Seconds for which an agent at its limit is left alone."""
_LIMITED = regex(
    r"\b(?:429|529)\b|(?:rate|usage|session|weekly|hour|spend)[ _-]?limit|hit your.{0,30}limit|quota|too many requests"
    r"|exhausted|overloaded|credit balance|out of (?:credits|extra usage)",
    re.IGNORECASE,
)
_MENTION = regex(r"@|\$(?=[A-Za-z])|\A[/!]")
"""An agent attaches the file after `@` and the skill after `$`, and runs a command, before any model is asked."""
_ESCAPED = regex(r"\\\\u00(40|24|2f|21)")
_OF_A_SESSION = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_PROJECT_DIR", "GEMINI_CLI_IDE")
"""A daemon that a hook started has these, which tie an agent to that session or its editor."""


class AgentChat:
    """Runs the agent once for each question, in an empty folder."""

    takes_schema = False

    def __init__(self, name: str) -> None:
        self.name = name
        self._command = COMMANDS[name]
        self._limit, self._rests_until = "", 0.0
        self._running: set[int] = set()

    @property
    def limit(self) -> str | None:
        return self._limit if time.time() < self._rests_until else None

    def ask(self, instructions: str, text: str, schema: dict[str, Any], most_tokens: int, spent: Spent) -> Any:
        """The instructions show the answer's form. An agent would take `schema` as a tool, and has no `most_tokens`."""
        if self.limit:
            raise AtLimit(self.limit)
        # The answer is JSON, in which such an escape reads as the character again.
        text = _MENTION.sub(lambda found: f"\\u{ord(found[0]):04x}", hide.text(text))
        try:
            printed = self._run(hide.text(instructions), text)
        except subprocess.TimeoutExpired:  # Some wait out their limit in silence.
            spent.calls, spent.tokens = spent.calls + 1, spent.tokens + estimate_tokens(instructions + text)
            raise self._rest(f"{self.name} gave no answer in {_TIMEOUT:.0f} seconds") from None
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise Outage(f"cannot use {self.name} as the chat model ({hide.text(cause(error))})") from None
        spent.calls += 1
        spent.tokens += printed.tokens or (
            0 if printed.error else estimate_tokens(instructions + text + printed.answer)
        )
        if not printed.error:
            return parse_answer(_ESCAPED.sub(r"\\u00\1", printed.answer))
        reason = " ".join(hide.text(printed.error).split())[:300]
        if _LIMITED.search(printed.error):
            raise self._rest(f"{self.name} is at its limit ({reason})")
        if TOO_LONG.search(reason):
            raise TooMuch(f"the request is too long for {self.name} ({reason})")
        raise Outage(f"{self.name} failed ({reason}); check that `{self._command.program}` works and is logged in")

    def close(self) -> None:
        for group in list(self._running):
            _end(group)

    def _rest(self, why: str) -> AtLimit:
        self._limit, self._rests_until = why, time.time() + _REST
        return AtLimit(why)

    def _run(self, instructions: str, text: str) -> Printed:
        # A relative entry would find a program in whatever folder remefs was started.
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        if not (program := shutil.which(self._command.program, path=path)):
            raise Outage(f"the chat model is {self.name}, but `{self._command.program}` is not on remefs's PATH")
        with tempfile.TemporaryDirectory(prefix="remefs-chat-", ignore_cleanup_errors=True) as scratch:
            work, own, file = (Path(scratch, name) for name in ("own/work", "own", "instructions.md"))
            work.mkdir(parents=True)
            file.write_text(instructions, "utf-8")
            launch = self._command.prepare(program, file, own)
            inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OF_A_SESSION)}
            # Gemini leaves the request of a failed call in the temporary folder.
            ours = {"REMEFS_CHAT_CALL": "1", "PWD": str(work), "TMPDIR": scratch}
            with subprocess.Popen(
                [program, *launch.arguments],
                cwd=work,
                env=inherited | ours | launch.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            ) as process:
                self._running.add(process.pid)
                try:
                    output, errors = process.communicate(text, _TIMEOUT)
                finally:
                    _end(process.pid)
                    self._running.discard(process.pid)
        printed = self._command.read(output)
        if printed.error or ((printed.answer or printed.tokens) and not process.returncode):
            return printed
        return Printed("", printed.tokens, errors.strip()[-300:] or f"no answer, and status {process.returncode}")


def _end(group: int) -> None:
    """Each agent's command is a wrapper that starts the real program."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
