"""A vault's experience as trajectories that may leave the machine."""

import re
import socket
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from remefs.config.settings import Settings
from remefs.experience import events
from remefs.experience.case_finder import CaseFinder
from remefs.experience.trajectories import ANSWER, NOTHING, REMEMBER, Trajectory
from remefs.notes.claims import without_comment
from remefs.notes.masks import PATTERNS, Mask
from remefs.vault.changes import this_process, user_name

_TOPS = "home|Users|root|tmp|var|mnt|media|srv|opt|Volumes"
_REST = r"""[^\s"'`<>()\[\]，。]*"""
_ANYONES = ("root", "user", "admin", "localhost")
"""Names that tell nothing, and are ordinary words."""
_MOST_CITES = 3


def trajectories(case_finder: CaseFinder, hide: Callable[[str], str]) -> list[Trajectory]:
    return [
        Trajectory(found.source, hide(found.prompt), tuple(map(hide, found.good)), tuple(map(hide, found.bad)))
        for found in _unmasked(case_finder)
    ]


def _unmasked(case_finder: CaseFinder) -> Iterator[Trajectory]:
    for question, good, bad in case_finder.judged():
        yield Trajectory("search", ANSWER.format(question), good, bad)

    def prompt(links: Iterable[str], claim: str) -> str:
        quotes = list(filter(None, (case_finder.quote(link, claim) for link in links)))
        return REMEMBER.format("\n\n".join(quotes[:_MOST_CITES])) if quotes else ""

    for event in case_finder.decisions():
        if asked := prompt(event.links, event.text):
            chosen, rejected = (event.text, NOTHING) if event.kind == events.ACCEPTED else (NOTHING, event.text)
            yield Trajectory("review", asked, (chosen,), (rejected,))
    for edit in case_finder.edits():
        if asked := prompt(edit.evidence, edit.before):
            yield Trajectory("correction", asked, (edit.after or NOTHING,), (edit.before,))


def hider(settings: Settings, root: Path, mountpoint: str | None) -> Callable[[str], str]:
    """Every preset's masks apply, since a search may have named any of them."""
    presets = settings.presets.values()
    mask = Mask(PATTERNS, dict.fromkeys(pattern for preset in presets for pattern in preset.mask_patterns))
    own = [re.escape(str(path)) for path in (root, mountpoint, Path.home()) if path and str(path) != "/"]
    paths = re.compile(rf"(?<![A-Za-z0-9.])(?:{'|'.join(own)}|/(?:{_TOPS})/|~/|[A-Za-z]:\\+Users\\){_REST}")
    names = {this_process("").user, user_name(root.stat().st_uid), socket.gethostname()}.difference(_ANYONES)
    either = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True) if name and not name.isdigit())
    people = re.compile(rf"(?<![a-z0-9])(?:{either or '(?!)'})(?![a-z0-9])", re.IGNORECASE)
    return lambda text: people.sub("[user]", paths.sub("[path]", mask(without_comment(text))))
