"""A vault's experience as trajectories that may leave the machine."""

import re
import socket
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from remefs.app.wiring import App
from remefs.experience import events
from remefs.experience.case_finder import CaseFinder
from remefs.experience.trajectories import ANSWER, NOTHING, REMEMBER, Trajectory
from remefs.memory.evidence import Evidence
from remefs.notes.anchors import line_range, locate
from remefs.notes.claims import Cite, without_comment
from remefs.notes.masks import PATTERNS, Mask
from remefs.vault.changes import this_process, user_name

_TOPS = "home|Users|root|tmp|var|mnt|media|srv|opt|Volumes"
_REST = r"""[^\s"'`<>()\[\]，。]*"""
_ANYONES = ("root", "user", "admin", "localhost")
"""Names that tell nothing, and are ordinary words."""
_MOST_CITES = 3


def trajectories(service: App) -> list[Trajectory]:
    hide = _hider(service)
    return [
        Trajectory(found.source, hide(found.prompt), tuple(map(hide, found.good)), tuple(map(hide, found.bad)))
        for found in _unmasked(service, CaseFinder(service))
    ]


def _unmasked(service: App, case_finder: CaseFinder) -> Iterator[Trajectory]:
    for question, good, bad in case_finder.judged():
        yield Trajectory("search", ANSWER.format(question), good, bad)
    evidence = Evidence(service.vault.folder, service.engine.reader)

    def prompt(links: Iterable[str], claim: str) -> str:
        quotes = list(filter(None, (_quote(service, case_finder, evidence, link, claim) for link in links)))
        return REMEMBER.format("\n\n".join(quotes[:_MOST_CITES])) if quotes else ""

    for event in case_finder.decisions():
        if asked := prompt(event.links, event.text):
            chosen, rejected = (event.text, NOTHING) if event.kind == events.ACCEPTED else (NOTHING, event.text)
            yield Trajectory("review", asked, (chosen,), (rejected,))
    for edit in case_finder.edits():
        if asked := prompt(edit.evidence, edit.before):
            yield Trajectory("correction", asked, (edit.after or NOTHING,), (edit.before,))


def _quote(service: App, case_finder: CaseFinder, evidence: Evidence, written: str, claim: str) -> str:
    """The words that a link cites; none if they have gone."""
    if not (link := Cite(written).target):
        return ""
    for path in (link.target, f"{link.target}.md"):
        if service.vault.access.shows(path) and case_finder.passages.of(path):
            witness = evidence.find(path, link.anchor, "", claim) if line_range(link.anchor) else None
            anchor = witness.anchor if witness else link.anchor
            lines = line_range(anchor) or locate(service.read_note(path), anchor)
            return "\n".join(passage.text for passage in case_finder.passages.on(path, *lines)) if lines else ""
    return ""


def _hider(service: App) -> Callable[[str], str]:
    """Every preset's masks apply, since a search may have named any of them."""
    presets, root = service.settings.presets.values(), service.home.root
    mask = Mask(PATTERNS, dict.fromkeys(pattern for preset in presets for pattern in preset.mask_patterns))
    own = [re.escape(str(path)) for path in (root, service.mountpoint, Path.home()) if path and str(path) != "/"]
    paths = re.compile(rf"(?<![A-Za-z0-9.])(?:{'|'.join(own)}|/(?:{_TOPS})/|~/|[A-Za-z]:\\+Users\\){_REST}")
    names = {this_process("").user, user_name(root.stat().st_uid), socket.gethostname()}.difference(_ANYONES)
    either = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True) if name and not name.isdigit())
    people = re.compile(rf"(?<![a-z0-9])(?:{either or '(?!)'})(?![a-z0-9])", re.IGNORECASE)
    return lambda text: people.sub("[user]", paths.sub("[path]", mask(without_comment(text))))
