"""Say in one line what a change was."""

import contextlib
import posixpath
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from remefs.config.formats import NewerFormat
from remefs.dream import proposals
from remefs.dream.report import REPORT
from remefs.errors import Unreadable
from remefs.journal.contents import ContentMissing
from remefs.journal.history import History, Step
from remefs.journal.versions import CAPTURE, FOLD, Kind, Version
from remefs.layout import LEDGER
from remefs.memory.skills.proposal import parse_skill_proposal
from remefs.notes.claims import ACTIVE, FORGOTTEN, Claim, claims_in, holds_claims
from remefs.notes.encoding import decode
from remefs.notes.masks import Mask
from remefs.patterns import regex

DECISION = regex(r": (accept|reject) (r[0-9a-f]{12})$")
UNDO = regex(r"(?:^remefs|:) undo(?: ([0-9a-f]{10}))?$")
"""These two end the name of the program that made a change."""
_UNDOS_FOLLOWED = 20
_LARGEST_READ = 1 << 16


@dataclass(frozen=True, slots=True)
class Summaries:
    """Changes in words, which name only what one caller may see."""

    history: History
    steps_of: Callable[[str], list[Step]]
    """Those of a change that the caller may know of, the dream's own files among them."""
    shows: Callable[[str], bool]
    mask: Mask

    def of(self, steps: list[Step]) -> str:
        undos = 0
        while undos < _UNDOS_FOLLOWED and (undo := UNDO.search(steps[0].version.stamp.program)) and undo[1]:
            undone = self.steps_of(undo[1])
            if not (undone and self._deed(undone)):
                break
            steps, undos = undone, undos + 1
        return f"{'Undid' if undos % 2 else 'Redid'}: {self._deed(steps)}" if undos else self._deed(steps)

    def _deed(self, steps: list[Step]) -> str:
        stamp = steps[0].version.stamp
        if decision := DECISION.search(stamp.program):
            return f"{decision[1].capitalize()}ed a proposal{self._proposed(steps, decision[2])}"
        shown = [step for step in steps if self.shows(step.version.path)]
        if not (files := self._files(shown)):
            return ""
        if UNDO.search(stamp.program):
            return f"An undo {files}"
        if stamp.program == CAPTURE:
            return f"Capture {files}"
        dreamt = any(step.version.path in (LEDGER, REPORT) and step.version.kind == Kind.EDIT for step in steps)
        if dreamt or stamp.program in (FOLD, "remefs dream"):
            return f"A dream {files}"
        if len(shown) == 1 and (amended := self._amended(shown[0])):
            return f"{amended} in {shown[0].version.path}"
        return files[0].upper() + files[1:]

    def _amended(self, step: Step) -> str:
        """What was done to a claim, if no other line was touched."""
        if step.action != "edited" or not holds_claims(step.version.path):
            return ""
        old, new = (Counter(self.mask(self._text(v)).splitlines()) for v in (step.before, step.version))
        went, came = ([*lines.elements()] for lines in (old - new, new - old))
        were, are = ([claim for _, claim in claims_in(lines)] for lines in (went, came))
        return _amendment(were[0], are) if len(went) == len(were) == 1 and len(came) == len(are) else ""

    def _text(self, version: Version | None) -> str:
        with contextlib.suppress(ContentMissing, Unreadable):
            if version and version.digest and version.size <= _LARGEST_READ:
                return decode(self.history.journal.contents.read(version.digest))
        return ""

    def _proposed(self, steps: list[Step], name: str) -> str:
        before = next((step.before for step in steps if step.version.path == proposals.path_of(name)), None)
        text = self._text(before)
        with contextlib.suppress(NewerFormat):
            if proposal := proposals.parse_proposal(text):
                return f": “{proposal.unit.text}”"
            if skill := parse_skill_proposal(text):
                return f" for the skill {skill.skill}"
        return ""

    def _files(self, steps: list[Step]) -> str:
        moves = {s.before.path: s.version.path for s in steps if s.before and s.action.startswith("moved from")}
        by_action: dict[str, list[str]] = {}
        for step in steps:
            if step.version.path not in moves and not step.action.startswith("moved from"):
                action = "made the conflict copy" if step.action.startswith("conflict") else step.action
                by_action.setdefault(action, []).append(step.version.path)
        said = [self._moved(moves, steps[0].version.stamp.time)] if moves else []
        for action, paths in by_action.items():
            gone = action == "deleted" and self._emptied(paths, steps[0].version.stamp.time)
            said.append(f"deleted the folder {gone} ({len(paths):,} files)" if gone else f"{action} {_named(paths)}")
        return ", and ".join(said)

    def _moved(self, moves: dict[str, str], time: float) -> str:
        old, new = next(iter(moves.items()))
        if len(moves) == 1:
            return f"{'renamed' if posixpath.dirname(old) == posixpath.dirname(new) else 'moved'} {old} to {new}"
        folder, target = self._emptied([*moves], time), _folder([*moves.values()]) or "the top of the vault"
        return f"moved {f'the folder {folder} ({len(moves):,} files)' if folder else _named([*moves])} to {target}"

    def _emptied(self, paths: list[str], time: float) -> str:
        """The folder of several files, if they were the last in it."""
        folder = _folder(paths) if len(paths) > 1 else ""
        return "" if self.history.was_folder(folder, time) else folder


def _amendment(old: Claim, new: list[Claim]) -> str:
    kept, others = [c for c in new if c.text == old.text], [c for c in new if c.text != old.text]
    if len(others) == 1 and all(claim.status != ACTIVE for claim in kept):
        return f"Corrected “{old.text}” to “{others[0].text}”"
    if others or len(kept) != 1:
        return ""
    if FORGOTTEN in kept[0].tags and FORGOTTEN not in old.tags:
        return "Forgot a claim"
    if old.status == ACTIVE != kept[0].status:
        return f"Ended “{old.text}”"
    return f"Pinned “{old.text}”" if kept[0].protected and not old.protected else ""


def _folder(paths: list[str]) -> str:
    return posixpath.commonpath([posixpath.dirname(path) for path in paths])


def _named(paths: list[str]) -> str:
    if len(paths) <= 2:
        return " and ".join(sorted(paths))
    return f"{len(paths):,} files" + (f" in {folder}" if (folder := _folder(paths)) else f", such as {min(paths)}")
