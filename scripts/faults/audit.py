"""What must be true of a vault that has been through a failure."""

import json
import random
import re
import shutil
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from remefs.app.wiring import App
from remefs.vault.home import Home

from .lines import words_in
from .load import Load
from .replica import Fault, Replica, require

_NEWEST, _OTHERS = 8, 4
_MADE_FROM = re.compile(r'source_conversation: "\[\[(.*)\]\]"\nsource_lines: "?(\d+)-?(\d*)')
_WIDE = (("k", "100"), ("budget", "100000"), ("hops", "0"))


def nothing_is_lost(load: Load, victim: Replica, peer: Replica) -> None:
    """Before the two have synced, the peer's lines may be on the peer alone."""
    here, there = (_texts(replica) for replica in (victim, peer))
    for mark, (path, text) in load.appended.items():
        held = there if mark in load.from_peer else here
        require(text in held.get(path, ""), f"{mark} was fsynced to {path}, and is not there")
    for path, texts in load.saved.items():
        require(here.get(path, "") in texts, f"{path} is not as its last save left it")
    for mark in load.erased:
        require(not any(mark in text for text in here.values()), f"{mark} was erased, and is back")


def nothing_is_doubled(load: Load, replica: Replica) -> None:
    """For when all has been captured, dreamt and synced."""
    texts = _texts(replica)

    def tally(wanted: str, *unwanted: str) -> Counter[str]:
        chosen = (text for path, text in texts.items() if path.startswith(wanted) and not path.startswith(unwanted))
        lines = (line for text in chosen for line in text.splitlines() if not unwanted or "#L" not in line)
        return Counter(mark for line in lines if unwanted or " ^" in line for mark in set(words_in(line)))

    written, claims = tally("", "daily/", "digest/"), tally("digest/")
    for mark in [*load.appended, *load.hooked]:
        require(written[mark] == 1, f"{mark} was written once, and is there {written[mark]} times")
    # A card quotes only the best of the lines that it was made from.
    spans = [(m[1], int(m[2]), int(m[3] or m[2])) for text in texts.values() if (m := _MADE_FROM.search(text))]
    for mark in load.said:
        require(claims[mark] <= 1, f"{mark} was said once, and is in {claims[mark]} claims")
        path, text = load.appended[mark]
        if text in (lines := texts[path].splitlines(keepends=True)):  # Else it follows a write that a full disk tore.
            number = lines.index(text) + 1
            require(any(at == path and first <= number <= last for at, first, last in spans), f"{mark} has no card")


def needs_no_hand(replica: Replica, tolerated: tuple[str, ...] = (), patience: float = 60) -> None:
    """Its work comes to an end, and status asks nothing of a person."""
    deadline = time.monotonic() + patience
    while True:
        status = replica.status()
        said = [*status["conflicts"], *map(str, status["problems"]), *status["warnings"]]
        asks = [line for line in said if not any(words in line for words in tolerated)]
        if not asks and status["pending"]["idle"]:
            return
        require(time.monotonic() < deadline, f"after {patience:.0f} s status still says {asks or status['pending']}")
        time.sleep(0.1)


def search_agrees(load: Load, replica: Replica, copy: Path, chance: random.Random) -> None:
    """With an index that is built from a copy of the files."""
    marks = list(load.appended)
    marks = marks[-_NEWEST:] + chance.sample(marks, min(_OTHERS, len(marks))) + load.said[-2:] + load.erased[-1:]
    marks += [mark for texts in load.saved.values() for text in texts for mark in words_in(text)[:1]]
    for _ in range(20):
        files = replica.files()
        counts = _counts(replica.status())
        live = {mark: _places(mark, replica.search(mark, *map("=".join, _WIDE))) for mark in marks}
        if files == replica.files():  # Else capture or sync was still at work.
            break
    else:
        raise Fault("the files never stopped changing")
    shutil.rmtree(copy, ignore_errors=True)
    for path, data in files.items():
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_bytes(data)
    (home := Home(copy)).acquire()
    with closing(App(home, {"embeddings": "off", "experience": "off"}, brief=True)) as fresh:
        while not fresh.status_reporter.progress().keywords_idle:
            time.sleep(0.01)
        wanted = _counts(vars(fresh.status_reporter.status()))
        require(counts == wanted, f"the index holds {counts}, and a fresh one {wanted}")
        for mark, found in live.items():
            places = _places(mark, json.loads(fresh.engine.search(mark, _WIDE, [], explain=True).json())["hits"])
            require(found == places, f"search finds {mark} at {found}, and a fresh index at {places}")


def _texts(replica: Replica) -> dict[str, str]:
    return {path: data.decode(errors="replace") for path, data in replica.files().items()}


def _counts(status: dict[str, Any]) -> dict[str, int]:
    return {key: status[key] for key in ("notes", "passages", "links")}


def _places(mark: str, hits: list[dict[str, Any]]) -> list[str]:
    return sorted({hit["path"] for hit in hits if mark in hit["text"]})
