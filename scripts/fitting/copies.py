"""A set's vault as it is searched: as it comes, or with its chats as transcripts that were captured and dreamt."""

import json
import re
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

_CHAT = re.compile(r"---\n.*?^date: (\S+)\n.*?^---\n+(\w+: .*)", re.DOTALL | re.MULTILINE)
_TURN = re.compile(r"\n\n(?=\w+: )")
_A_TURN = timedelta(seconds=30)


def make_copy(vault: Path, copy: Path, *, dreamt: bool) -> None:
    """A vault with no chats is never dreamt."""
    shutil.copytree(vault, copy, copy_function=shutil.copyfile)
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755)
    chats = {note: chat for note in copy.rglob("*.md") if dreamt and (chat := _CHAT.match(note.read_text("utf-8")))}
    for note, chat in chats.items():
        (copy / "session").mkdir(exist_ok=True)
        (copy / "session" / f"{note.stem}.jsonl").write_text(_transcript(datetime.fromisoformat(chat[1]), chat[2]))
        note.unlink()
    for command in ("capture", "dream") if chats else ():
        program = Path(sys.executable).with_name("remefs")
        subprocess.run([program, command, "--vault", copy], check=True, stdout=subprocess.DEVNULL)


def _transcript(start: datetime, talk: str) -> str:
    lines = []
    for n, turn in enumerate(_TURN.split(talk.strip())):
        name, _, said = turn.partition(": ")
        message = {"role": "user", "name": name, "content": said, "timestamp": (start + n * _A_TURN).isoformat()}
        lines.append(json.dumps(message) + "\n")
    return "".join(lines)
